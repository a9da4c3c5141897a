import { sql } from 'kysely';
import type { Logger } from 'pino';
import { PermanentError } from '../../platform/errors.ts';
import { letOthersWrite } from './bulk.ts';
import { now, type Catalog, type Db, type Tx } from './catalog.ts';
import { readMarker, removeMarker, writeMarker } from './markers.ts';
import { firstFormat } from './migrations/001/first-format.ts';
import { secondFormat } from './migrations/002/second-format.ts';
import { addRevisions } from './migrations/003/add-revisions.ts';
import { thirdFormat } from './migrations/003/third-format.ts';

/**
 * Never change a released migration. The catalog's format version is the number of migrations
 * applied.
 */
const MIGRATIONS = [firstFormat, secondFormat, thirdFormat];

/**
 * The passes over every asset that an upgrade may need, by the marker that a migration sets to ask for one.
 * A batch must end within the few seconds for which another process that is starting waits for SQLite.
 */
const ASSETS_A_BATCH = { 'revised up to': 2000, 'reindexed up to': 200, 'sorted up to': 1000 };
type Pass = keyof typeof ASSETS_A_BATCH;

const ASSETS_A_LOG_LINE = 50_000;

/**
 * Brings the catalog up to date, however many processes try at once. The tables change in one transaction.
 * Their rows follow in batches, so an upgrade that is interrupted goes on where it stopped.
 */
export async function migrate(catalog: Catalog, log?: Logger): Promise<void> {
  await changeTables(catalog);
  await inBatches(catalog, 'revised up to', log, ({ db }, after, last) =>
    addRevisions(db, after, last),
  );
}

/** Does `work` on each range of assets beyond a marker, which a migration has set, and then removes the marker. */
export async function inBatches(
  catalog: Catalog,
  marker: Pass,
  log: Logger | undefined,
  work: (tx: Tx, after: number, last: number) => Promise<unknown>,
): Promise<void> {
  while ((await readMarker(catalog.db, marker)) !== undefined) {
    await catalog.write(async (tx) => {
      await tx.engine.lock(tx.db, 'migrations');
      const after = Number((await readMarker(tx.db, marker)) ?? Infinity);
      const { end } = await tx.db
        .selectFrom('assets')
        .select((eb) => eb.fn.max('seq').as('end'))
        .executeTakeFirstOrThrow();
      if (after >= (end ?? 0)) return removeMarker(tx.db, marker);
      if (after % ASSETS_A_LOG_LINE < ASSETS_A_BATCH[marker])
        log?.info(`Upgrading the catalog: ${marker} asset ${after} of ${end}`);
      const last = after + ASSETS_A_BATCH[marker];
      await work(tx, after, last);
      await writeMarker(tx.db, marker, String(last));
    });
    // Other processes that are starting wait for the same lock.
    await letOthersWrite();
  }
}

async function changeTables(catalog: Catalog): Promise<void> {
  await catalog.write(async ({ db, engine }) => {
    await engine.lock(db, 'migrations');
    await sql`create table if not exists migrations (
      version integer primary key, applied_at text not null
    )`.execute(db);
    const applied = await formatOf(db);
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < applied) continue;
      for (const statement of migration(engine.name)) await sql.raw(statement).execute(db);
      await sql`insert into migrations values (${index + 1}, ${now()})`.execute(db);
    }
  });
}

/** Returns the number of migrations applied. Throws if the catalog is newer than this program. */
async function formatOf(db: Db): Promise<number> {
  const applied = (await sql`select version from migrations`.execute(db)).rows.length;
  if (applied <= MIGRATIONS.length) return applied;
  throw new PermanentError(
    `The catalog has format ${applied}, and this Millrace knows formats up to ` +
      `${MIGRATIONS.length}. Run the newer release that upgraded it.`,
  );
}

export async function isCurrentFormat({ db }: Catalog): Promise<boolean> {
  const tables = await db.withoutPlugins().introspection.getTables();
  if (!tables.some(({ name }) => name === 'migrations')) return false;
  if ((await formatOf(db)) < MIGRATIONS.length) return false;
  const passes = Object.keys(ASSETS_A_BATCH);
  const unfinished = db.selectFrom('markers').select('name').where('name', 'in', passes);
  return !(await unfinished.executeTakeFirst());
}

export async function requireCurrentFormat(catalog: Catalog): Promise<void> {
  if (await isCurrentFormat(catalog)) return;
  throw new PermanentError(
    'The catalog is empty, or from an older release. Start a server on it first.',
  );
}
