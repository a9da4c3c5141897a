import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { sql } from 'kysely';
import { extract } from 'tar';
import { installedFile } from '../src/platform/installation.ts';
import { readSettings } from '../src/platform/settings.ts';
import { openServices } from '../src/runtime/services.ts';
import type { Db } from '../src/storage/catalog/catalog.ts';
import { openCatalog } from '../src/storage/catalog/open-catalog.ts';
import { rounded, timed } from './figures.ts';
import { copySecondFormat } from './second-format.ts';

export interface UpgradeOptions {
  database?: string;
  size: number;
}

/** Of the assets that 0.2.0 stored for the tests, these are copied. Each is copied for the numbers `i` that meet its condition. */
const ORIGINALS = {
  'pending-edit.jpg': 'i % 50 = 0',
  'withdrawn.jpg': 'i % 50 = 1',
  'ruled.jpg': 'i % 50 > 1',
};

/** The stored assets and journal entries have lower numbers than this. */
const FIRST_COPY = 1000;
const COPIES_A_STATEMENT = 20_000;

const ID = "'copy-' || i";
const PATH = "'/copies/' || i || '.jpg'";

/**
 * The tables that hold an asset, with what a copy has in place of the original's values. The first column says whose
 * row it is, and one with null is left to its default. The upgrade neither reads nor changes the search index.
 */
const COPIED: Record<string, Record<string, string | null>> = {
  assets: { id: ID, seq: 'i', path: PATH },
  versions: { asset_id: ID },
  steps: { asset_id: ID },
  renditions: { asset_id: ID },
  decisions: { asset_id: ID, seq: null, id: "id || '-' || i" },
  snapshots: { asset_id: ID, path: PATH },
  live_renditions: { asset_id: ID },
  sort_keys: { seq: 'i' },
  journal: { subject: ID, seq: null, id: "id || '-' || i", position: 'i * 1000 + position' },
};

async function copyAssets(db: Db, count: number): Promise<void> {
  const tables = await db.withoutPlugins().introspection.getTables();
  const end = FIRST_COPY + count;
  for (let first = FIRST_COPY; first < end; first += COPIES_A_STATEMENT) {
    const last = Math.min(first + COPIES_A_STATEMENT, end) - 1;
    const numbers = `with recursive n (i) as (select cast(${first} as bigint) union all select i + 1 from n where i < ${last})`;
    for (const [table, changed] of Object.entries(COPIED)) {
      const [owner] = Object.keys(changed);
      const columns = (tables.find(({ name }) => name === table)?.columns ?? [])
        .map(({ name }) => name)
        .filter((name) => changed[name] !== null);
      const values = columns.map((name) => changed[name] ?? `"${name}"`);
      for (const [name, condition] of Object.entries(ORIGINALS)) {
        const original = `select ${owner === 'seq' ? 'seq' : 'id'} from assets where seq < ${FIRST_COPY} and path like '%/${name}'`;
        const statement = `${numbers} insert into ${table} ("${columns.join('", "')}")
          select ${values.join()} from n cross join ${table} where ${owner} = (${original}) and ${condition}`;
        await sql.raw(statement).execute(db);
      }
    }
  }
}

/** Times a first start on a catalog of format 2: on SQLite, or on the empty database that `database` names. */
export async function benchUpgrade({ database, size }: UpgradeOptions): Promise<void> {
  const folder = await mkdtemp(path.join(tmpdir(), 'millrace-bench-'));
  try {
    await extract({ file: installedFile('test/upgrade/0.2.0-states.tgz'), cwd: folder });
    const own = {
      MILLRACE_DATA: path.join(folder, 'data'),
      MILLRACE_CONFIG: path.join(folder, 'millrace.yaml'),
    };
    await writeFile(own.MILLRACE_CONFIG, '');
    const settings = readSettings({ ...own, DATABASE_URL: database });
    const old = await openCatalog(settings);
    if (database) {
      const stored = await openCatalog(readSettings(own));
      await copySecondFormat(stored, old).finally(() => stored.close());
    }
    await copyAssets(old.db, size);
    // As autovacuum would have by now.
    if (database) await sql`vacuum analyze`.execute(old.db);
    await old.close();

    const [ms, services] = await timed(() => openServices('bench', settings));
    const { db, engine } = services.catalog;
    const { assets } = await db
      .selectFrom('revisions')
      .select((eb) => eb.fn.count<number>('assetId').distinct().as('assets'))
      .executeTakeFirstOrThrow()
      .finally(() => services.close());
    if (assets < size) throw new Error(`Only ${assets} assets have a revision.`);
    console.log(rounded({ engine: engine.name, assets, seconds: ms / 1000 }));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
