import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { sql } from 'kysely';
import { ADMIN, type Caller } from '../src/assets/access/caller.ts';
import type { Filter } from '../src/assets/search/filter.ts';
import { findAssets } from '../src/assets/search/find-assets.ts';
import { fullAccessScope } from '../src/assets/search/scopes.ts';
import { describeAssets } from '../src/assets/views/describe-assets.ts';
import { queueStatistics } from '../src/operations/queue.ts';
import { readSettings } from '../src/platform/settings.ts';
import { openServices, type Services } from '../src/runtime/services.ts';
import { percentile, rounded, timed } from './figures.ts';
import { fillFingerprints, nearDuplicateCheck } from './near-duplicates.ts';
import { benchPictureSearch } from './picture-search.ts';
import { fillCatalog } from './search-catalog.ts';

export interface SearchOptions {
  database?: string;
  only?: string;
  size: number;
}

const VIEWER: Caller = { name: 'viewer', role: 'viewer', folders: null, groups: [] };
const APPROVER: Caller = { name: 'approver', role: 'approver', folders: ['/photos'], groups: [] };

const SEARCHES: Record<string, [Filter, Caller]> = {
  browse: [{}, ADMIN],
  commonWord: [{ q: 'photo' }, ADMIN],
  rareWord: [{ q: 'subject7' }, ADMIN],
  facet: [{ meta: 'brand:3' }, ADMIN],
  commonWordWithRareStatus: [{ q: 'photo', status: 'awaiting_approval' }, ADMIN],
  queueOfFolderApprover: [{ status: 'awaiting_approval' }, APPROVER],
  viewerBrowse: [{}, VIEWER],
  viewerWord: [{ q: 'subject7' }, VIEWER],
};

function tasksOf(services: Services): Record<string, () => Promise<unknown>> {
  const { catalog } = services;
  const searches = Object.entries(SEARCHES).map(
    ([name, [filter, caller]]) => [name, () => firstPage(services, filter, caller)] as const,
  );
  return {
    ...Object.fromEntries(searches),
    queueStatistics: () =>
      queueStatistics(catalog.db, { customSteps: new Map(), publish: new Map() }),
    nearDuplicateCheck: nearDuplicateCheck(services),
    // What `retry --cause` asks for each asset, while it holds the write lock.
    async retryByCause() {
      if (
        !(await fullAccessScope(catalog, { cause: '503' }, ADMIN, 'id-100')
          .query.select('assets.id')
          .where('assets.seq', '=', 100)
          .executeTakeFirst())
      )
        throw new Error('The failure was not found.');
    },
  };
}

async function medianMs(work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  while (times.length < 31) times.push((await timed(work))[0]);
  return percentile(times, 0.5);
}

/** Counted as far as the hub counts. */
async function firstPage(services: Services, filter: Filter, caller: Caller): Promise<void> {
  const { assets } = await findAssets(
    services.catalog,
    filter,
    { limit: 50, countTo: 1000 },
    caller,
  );
  if ((await describeAssets(services, assets, caller)).length !== 50)
    throw new Error('The page is not full.');
}

/** On SQLite, or on the empty database that `database` names. */
export async function benchSearch({ database, only, size: largest }: SearchOptions): Promise<void> {
  const folder = await mkdtemp(path.join(tmpdir(), 'millrace-bench-'));
  const config = path.join(folder, 'millrace.yaml');
  await writeFile(config, '');
  const settings = readSettings({
    MILLRACE_DATA: folder,
    MILLRACE_CONFIG: config,
    DATABASE_URL: database,
  });
  const services = await openServices('bench', settings);
  const { db, engine } = services.catalog;
  try {
    const times: Record<string, number[]> = {};
    for (const [from, to] of [
      [0, 10_000],
      [10_000, largest],
    ] as const) {
      await fillCatalog(services, from, to);
      await fillFingerprints(services, from, to);
      // As autovacuum would have by now.
      if (engine.name === 'postgres') await sql`vacuum analyze`.execute(db);
      for (const [name, task] of Object.entries(tasksOf(services)))
        (times[name] ??= []).push(await medianMs(task));
    }
    for (const [name, [small = NaN, large = NaN]] of Object.entries(times)) {
      console.log(rounded({ engine: engine.name, name, ms: [small, large], ratio: large / small }));
    }
    if (only !== 'words') await benchPictureSearch(services, largest);
  } finally {
    await services.close();
    await rm(folder, { recursive: true, force: true });
  }
}
