import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import type { Job } from '../src/operations/jobs/jobs.ts';
import type { ImportView } from '../src/sources/feeds/describe-import.ts';
import { percentile, rounded, timed } from './figures.ts';
import { Stack, until } from './stack.ts';
import { smallImage, Vendor } from './vendor.ts';

export interface ChangesOptions {
  records: number;
  growTo?: number;
}

/** The tables that hold an asset, each with what a copy has in place of the original's values. */
const COPIED: Record<string, Record<string, string>> = {
  assets: {
    seq: 'null',
    id: "id || '-' || :copy",
    external_id: 'cast(external_id + :offset as text)',
    path: "'/shop/' || (external_id + :offset) || '.png'",
  },
  versions: {},
  steps: {},
  revisions: {},
  snapshots: {
    path: "(select path from assets where id = asset_id || '-' || :copy)",
  },
};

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

/** Confirms the import if it is held, as one that retitles everything is. */
async function runImport({ api }: Stack, count: number): Promise<string> {
  const { id } = await api.call<ImportView>('POST', '/feeds/vendor/imports');
  const { counts } = await until(async () => {
    const run = await api.call<ImportView>('GET', `/imports/${id}`);
    if (run.state === 'held') await api.call('POST', `/imports/${id}/confirm`);
    return run.state !== 'running' && run.state !== 'held' && run;
  });
  if (counts.created + counts.updated !== count)
    throw new Error(`Not every record was applied: ${JSON.stringify(counts)}`);
  return id;
}

async function runJob({ api }: Stack, route: string, json: object, count: number): Promise<void> {
  const { id } = await api.call<Job>('POST', route, { json });
  const job = await until(async () => {
    const current = await api.call<Job>('GET', `/jobs/${id}`);
    return current.state !== 'running' && current;
  });
  if (job.changed !== count) throw new Error(`Not every asset changed: ${JSON.stringify(job)}`);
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

/** Copies the feed's assets in SQL, because importing a hundred thousand takes hours. */
function copyAssets(stack: Stack, records: number, count: number): void {
  const catalog = new Database(path.join(stack.folder, 'catalog.db'));
  catalog.exec("create temp table originals as select id from assets where space = 'vendor'");
  const inserts = Object.entries(COPIED).map(([table, changed]) => {
    const columns = (catalog.pragma(`table_info(${table})`) as { name: string }[]).map(
      ({ name }) => name,
    );
    const values = { asset_id: "asset_id || '-' || :copy", ...changed } as Record<string, string>;
    return catalog.prepare(`insert into ${table} select ${columns.map((name) => values[name] ?? `"${name}"`).join()}
      from ${table} where ${table === 'assets' ? 'id' : 'asset_id'} in (select id from originals)`);
  });
  for (let offset = records; offset < count; offset += records)
    catalog
      .transaction(() => {
        for (const insert of inserts) insert.run({ copy: String(offset), offset: BigInt(offset) });
      })
      .immediate();
  catalog.close();
}
