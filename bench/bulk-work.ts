import path from 'node:path';
import Database from 'better-sqlite3';
import type { Job } from '../src/operations/jobs/jobs.ts';
import type { ImportView } from '../src/sources/feeds/describe-import.ts';
import { until, type Stack } from './stack.ts';

/** A copy's path must be the one that its name gives, or every job would find it misfiled and move it. */
const NAME = ":copy || '-' || name";

/** The tables that hold an asset, each with what a copy has in place of the original's values. */
const COPIED: Record<string, Record<string, string>> = {
  assets: {
    seq: 'null',
    id: "id || '-' || :copy",
    external_id: 'cast(external_id + :offset as text)',
    path: "'/shop/' || :copy || '-' || substr(path, length('/shop/') + 1)",
  },
  versions: { name: NAME },
  steps: {},
  revisions: { name: NAME },
  decisions: { seq: 'null', id: "id || '-' || :copy" },
  renditions: {},
  snapshots: {
    name: NAME,
    path: "(select path from assets where id = asset_id || '-' || :copy)",
  },
  live_renditions: {},
};

/** Confirms the import if it is held, as one that retitles everything is. */
export async function runImport({ api }: Stack, count: number): Promise<string> {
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

export function endOf({ api }: Stack, { id }: Job): Promise<Job> {
  return until(async () => {
    const current = await api.call<Job>('GET', `/jobs/${id}`);
    return current.state !== 'running' && current;
  });
}

export async function runJob(
  stack: Stack,
  route: string,
  json: object,
  count: number,
): Promise<void> {
  const job = await endOf(stack, await stack.api.call<Job>('POST', route, { json }));
  if (job.changed !== count) throw new Error(`Not every asset changed: ${JSON.stringify(job)}`);
}

/** Copies the feed's assets in SQL, because importing a hundred thousand takes hours. */
export function copyAssets(stack: Stack, records: number, count: number): void {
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
  inserts.push(
    catalog.prepare(`insert into embeddings (asset_seq, arrival, model, vector)
      select copy.seq, embeddings.arrival, model, vector from originals
      cross join assets as original on original.id = originals.id
      cross join embeddings on asset_seq = original.seq
      cross join assets as copy on copy.id = originals.id || '-' || :copy`),
  );
  for (let offset = records; offset < count; offset += records)
    catalog
      .transaction(() => {
        for (const insert of inserts) insert.run({ copy: String(offset), offset: BigInt(offset) });
      })
      .immediate();
  catalog.close();
}
