import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { runJob } from './bulk-work.ts';
import { percentile, rounded, timed } from './figures.ts';
import { Stack, until } from './stack.ts';
import { smallImage } from './vendor.ts';

const IDLE_UPLOADS = 9;

/** Approves many uploads in one job, and times their publishing and the uploads that arrive meanwhile. */
export async function benchBulkApproval(assets: number): Promise<void> {
  const stack = await Stack.start({
    tagging: { type: 'none' },
    publish: { site: { type: 'folder', path: 'site', json: false } },
  });
  let uploaded = 0;
  const upload = async (fields?: Record<string, string>): Promise<string> =>
    (await stack.upload(await smallImage(uploaded), `${uploaded++}.png`, fields)).id;
  const timeUpload = async (): Promise<number> =>
    (await timed(async () => stack.untilAwaiting(await upload())))[0];
  async function published(): Promise<number> {
    const site = path.join(stack.folder, 'site');
    const files = await readdir(site, { recursive: true }).catch(() => []);
    return files.filter((file) => file.endsWith('.png')).length;
  }

  try {
    await stack.readyWorker();
    while (uploaded < assets) await upload({ batchId: 'bulk' });
    await stack.untilAtRest();
    const [idle, behind] = [[] as number[], [] as number[]];
    while (idle.length < IDLE_UPLOADS) idle.push(await timeUpload());

    const start = performance.now();
    await runJob(stack, '/jobs', { action: 'approve', filter: { batch: 'bulk' } }, assets);
    const approvedSeconds = (performance.now() - start) / 1000;
    await until(async () => {
      behind.push(await timeUpload());
      return (await published()) >= assets;
    }, 2000);
    const publishedPerSecond = (1000 * assets) / (performance.now() - start);
    const uploadMs = {
      idle: percentile(idle, 0.5),
      behind: percentile(behind, 0.5),
      slowest: percentile(behind, 1),
    };
    console.log(rounded({ assets, approvedSeconds, publishedPerSecond, uploadMs }));
  } finally {
    await stack.stop();
  }
}
