import { setTimeout as sleep } from 'node:timers/promises';
import { NativeConnection } from '@temporalio/worker';
import { createActivities } from '../../activities/index.ts';
import type { WorkerServices } from '../../activities/plumbing/worker-services.ts';
import { isNeeded } from '../operations/processes.ts';
import type { Services } from './services.ts';
import { Polling } from './temporal/polling.ts';
import { messageOf } from '../platform/errors.ts';
import { whenAborted } from '../platform/shutdown.ts';
import { connectionOptions } from '../platform/temporal/addresses.ts';
import { Temporal } from '../platform/temporal/connection.ts';
import { startSharedLoops, startWorkerLoops } from './loops.ts';
import { concurrencyFor, isPausable, pollersOf } from './temporal/pollers.ts';
import { installRuntime } from './temporal/runtime.ts';

/** Under the 30 s that orchestrators commonly allow between SIGTERM and SIGKILL. */
const DRAIN_MS = 20_000;

/** Works until it is asked to stop, then lets running steps finish for a while. */
export async function runWorker(services: WorkerServices & Services): Promise<void> {
  const runtime = installRuntime(services.settings, services.log);
  const temporal = new Temporal(services.settings);
  const loops = await startSharedLoops(services, temporal);
  const connection = await connectWhenUp(temporal, services);
  if (connection) await work(services, temporal, connection);
  await loops.stop();
  await temporal.close();
  // The runtime shuts down with its last connection. If it never had one, shut it down explicitly.
  await (connection ? connection.close() : runtime.shutdown());
}

async function work(
  services: WorkerServices & Services,
  temporal: Temporal,
  connection: NativeConnection,
): Promise<void> {
  const { settings, config, rules, log, stopping } = services;
  const polling = new Polling({
    connection,
    namespace: settings.TEMPORAL_NAMESPACE,
    activities: createActivities(services),
    maxHeartbeatThrottleInterval: '500ms',
    shutdownGraceTime: DRAIN_MS,
    shutdownForceTime: DRAIN_MS + 5000,
    ...concurrencyFor(settings),
  });
  let wasPaused = false;
  const loops = startWorkerLoops(services, temporal, (isPaused) => {
    if (isPaused && !wasPaused) log.info('Paused');
    wasPaused = isPaused;
    polling.keepTo(
      services
        .queues()
        .filter((queue) => isNeeded(queue, config) && !(isPaused && isPausable(queue)))
        .flatMap((queue) => pollersOf(queue, config, rules.lacks)),
    );
  });
  log.info('Worker is ready');
  await Promise.race([whenAborted(stopping), polling.failure]);
  log.info('Draining');
  await polling.stop();
  await loops.stop();
}

async function connectWhenUp(
  temporal: Temporal,
  { settings, log, stopping }: WorkerServices,
): Promise<NativeConnection | undefined> {
  while (!stopping.aborted) {
    // The dispatcher already logs why Temporal is unreachable, so this waits without logging.
    const isUp = await temporal.ready().catch(() => false);
    try {
      if (isUp) return await NativeConnection.connect(connectionOptions(settings));
    } catch (error) {
      log.warn(`The worker cannot connect to Temporal: ${messageOf(error)}`);
    }
    await sleep(isUp ? 5000 : 500);
  }
  return undefined;
}
