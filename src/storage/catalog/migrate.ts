import { sql } from 'kysely';
import { PermanentError } from '../../platform/errors.ts';
import { now, type Catalog, type Db } from './catalog.ts';
import { firstFormat } from './migrations/001/first-format.ts';
import { secondFormat } from './migrations/002/second-format.ts';
import { thirdFormat } from './migrations/003/third-format.ts';

/**
 * Never change a released migration. The catalog's format version is the number of migrations
 * applied.
 */
const MIGRATIONS = [firstFormat, secondFormat, thirdFormat];

/** Brings the catalog up to date, in one transaction, however many processes try at once. */
export async function migrate(catalog: Catalog): Promise<void> {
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
    tables.some(({ name }) => name === 'migrations') && (await formatOf(db)) === MIGRATIONS.length
  );
}

export async function requireCurrentFormat(catalog: Catalog): Promise<void> {
  if (await isCurrentFormat(catalog)) return;
  throw new PermanentError(
    'The catalog is empty, or from an older release. Start a server on it first.',
  );
}
