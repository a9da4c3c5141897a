import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { copyAssets, runImport, runJob } from './bulk-work.ts';
import { percentile, rounded, timed } from './figures.ts';
import { Stack } from './stack.ts';
import { smallImage, Vendor } from './vendor.ts';

export interface ChangesOptions {
  records: number;
  growTo?: number;
}

export async function benchChanges({ records, growTo = records }: ChangesOptions): Promise<void> {
  const vendor = await Vendor.start(smallImage);
  const stack = await Stack.start({
    feeds: { vendor: { sources: ['feed.jsonl'], approval: 'auto', folder: 'shop' } },
    fetch: { allowHosts: ['127.0.0.1'] },
    tagging: { type: 'none' },
  });
  const importTitled = async (count: number, title: string): Promise<string> => {
    const lines = Array.from({ length: count }, (_, id) =>
      JSON.stringify({ id, url: vendor.urlOf(id % records), filename: `${id}.png`, title }),
    );
    await writeFile(path.join(stack.folder, 'feed.jsonl'), lines.join('\n'));
    return runImport(stack, count);
  };
  try {
    await stack.readyWorker();
    const [importMs] = await timed(() => importTitled(records, 'First'));
    const msAnAsset = importMs / records;
    console.log(rounded({ records, firstImportPerSecond: 1000 / msAnAsset }));

    for (const count of new Set([records, growTo])) {
      if (count > records) {
        copyAssets(stack, records, count);
        // This puts the copies into the search index.
        await importTitled(count, 'Grown');
      }
      const measure = async (change: string, work: () => Promise<unknown>): Promise<void> => {
        const [ms, slowest] = await timedWithOthers(stack, work);
        const rates = { perSecond: (1000 * count) / ms, ratio: (msAnAsset * count) / ms };
        console.log(rounded({ change, assets: count, ...rates, ...slowest }));
      };
      let importId = '';
      await measure('retitle', async () => (importId = await importTitled(count, `Of ${count}`)));
      await measure('undo', () => runJob(stack, `/imports/${importId}/undo`, {}, count));
      const [from, to] = ['/shop', '/store'];
      await measure('move', () => runJob(stack, '/folders/move', { from, to }, count));
      if (count < growTo) await runJob(stack, '/folders/move', { from: to, to: from }, count);
    }
  } finally {
    await stack.stop();
    vendor.close();
  }
}

/** Times the work. Meanwhile it uploads a file and puts it on hold, every two seconds. */
async function timedWithOthers(
  stack: Stack,
  work: () => Promise<unknown>,
): Promise<[number, Record<string, number>]> {
  const [uploads, holds] = [[] as number[], [] as number[]];
  const working = timed(work);
  for (let pause = 500; !(await Promise.race([working, sleep(pause)])); pause = 2000) {
    const [ms, { id }] = await timed(() => stack.upload(Buffer.from(`${Date.now()}`), 'note.txt'));
    const json = { reason: 'A benchmark' };
    uploads.push(ms);
    holds.push((await timed(() => stack.api.call('POST', `/assets/${id}/hold`, { json })))[0]);
  }
  const slowest = { slowestUploadMs: percentile(uploads, 1), slowestHoldMs: percentile(holds, 1) };
  return [(await working)[0], slowest];
}
