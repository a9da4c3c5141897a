import process from 'node:process';
import { PassThrough } from 'node:stream';
import { activityInfo } from '@temporalio/activity';
import { openWorkerServices } from '../../dist/activities/plumbing/worker-services.js';
import { readSettings } from '../../dist/src/platform/settings.js';
import { openServices } from '../../dist/src/runtime/services.js';
import { shutdownSignal } from '../../dist/src/platform/shutdown.js';
import { runWorker } from '../../dist/src/runtime/worker.js';

// The real worker, but for this: when the step named on its command line has done its work and is
// about to commit, it tells its parent and waits there, heartbeating, to be killed.

const step = process.argv[2];
const services = await openWorkerServices(
  await openServices('worker', readSettings()),
  shutdownSignal(),
);
const write = services.catalog.write.bind(services.catalog);
// A step's first synced transaction commits it. A service's step records its call before that.
let writesLeft = services.config.customSteps.get(step)?.url ? 2 : 1;

function isInStep() {
  try {
    const { activityType, taskQueue } = activityInfo();
    return activityType === step || taskQueue.endsWith(`-step-${step}`);
  } catch {
    return false;
  }
}

services.catalog.write = (work) => {
  if (step === 'publish' || !isInStep() || --writesLeft > 0) return write(work);
  process.send('stalled');
  return new Promise(() => {});
};
// Publishing stalls where it matters most: half way through a file.
if (step === 'publish') {
  services.blobs.read = async () => {
    process.send('stalled');
    const endless = new PassThrough();
    endless.write('the wh');
    return endless;
  };
}
await runWorker(services);
