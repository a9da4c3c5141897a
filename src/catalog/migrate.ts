import { sql } from 'kysely';
import { PermanentError } from '../errors.ts';
import { now, type Catalog } from './catalog.ts';
import { assets } from './migrations/001-assets.ts';

/** A released migration never changes. The catalog's format version is how many it has had. */
const MIGRATIONS = [assets];

/** Brings the catalog up to date, in one transaction, however many processes try at once. */
export async function migrate(catalog: Catalog): Promise<void> {
  await catalog.write(async ({ db, engine }) => {
    await engine.lock(db, 'migrations');
    await sql`create table if not exists migrations (
      version integer primary key, applied_at text not null
    )`.execute(db);
    const applied = (await sql`select version from migrations`.execute(db)).rows.length;
    if (applied > MIGRATIONS.length) {
      throw new PermanentError(
        `The catalog has format ${applied}, and this Millrace knows formats up to ` +
          `${MIGRATIONS.length}. Run the newer release that upgraded it.`,
      );
    }
    for (const [index, migration] of MIGRATIONS.entries()) {
      if (index < applied) continue;
      for (const statement of migration(engine.name)) await sql.raw(statement).execute(db);
      await sql`insert into migrations values (${index + 1}, ${now()})`.execute(db);
    }
  });
}
