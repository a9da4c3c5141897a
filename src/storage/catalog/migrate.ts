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

const ASSETS_A_BATCH = 2000;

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
  marker: 'revised up to' | 'reindexed up to',
  log: Logger | undefined,
  work: (tx: Tx, after: number, last: number) => Promise<void>,
): Promise<void> {
  for (let batches = 0; (await readMarker(catalog.db, marker)) !== undefined; batches++) {
    await catalog.write(async (tx) => {
      await tx.engine.lock(tx.db, 'migrations');
      const after = Number((await readMarker(tx.db, marker)) ?? Infinity);
      const { end } = await tx.db
        .selectFrom('assets')
        .select((eb) => eb.fn.max('seq').as('end'))
        .executeTakeFirstOrThrow();
      if (after >= (end ?? 0)) return removeMarker(tx.db, marker);
      if (batches % 25 === 0)
        log?.info(`Upgrading the catalog: ${marker} asset ${after} of ${end}`);
      await work(tx, after, after + ASSETS_A_BATCH);
      await writeMarker(tx.db, marker, String(after + ASSETS_A_BATCH));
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
  return (
    tables.some(({ name }) => name === 'migrations') &&
    (await formatOf(db)) === MIGRATIONS.length &&
    (await readMarker(db, 'revised up to')) === undefined
  );
}

export async function requireCurrentFormat(catalog: Catalog): Promise<void> {
  if (await isCurrentFormat(catalog)) return;
  throw new PermanentError(
    'The catalog is empty, or from an older release. Start a server on it first.',
  );
}
