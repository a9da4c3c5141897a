import { sql } from 'kysely';
import { firstFormat } from '../../src/storage/catalog/migrations/001/first-format.ts';
import { secondFormat } from '../../src/storage/catalog/migrations/002/second-format.ts';

/** Gives an empty catalog the tables of format 2. */
export function createSecondFormat(catalog) {
  return catalog.write(async ({ db, engine }) => {
    const statements = [
      ...firstFormat(engine.name),
      ...secondFormat(engine.name),
      'create table migrations (version integer primary key, applied_at text not null)',
      `insert into migrations values (1, ''), (2, '')`,
    ];
    for (const statement of statements) await sql.raw(statement).execute(db);
  });
}

/** Copies a SQLite catalog of format 2 into an empty Postgres one, all but its search index. */
export async function copySecondFormat(from, to) {
  await createSecondFormat(to);
  const [source, target] = [from.db.withoutPlugins(), to.db.withoutPlugins()];
  const tables =
    await sql`select name from sqlite_master where type = 'table' order by rowid`.execute(source);
  for (const { name } of tables.rows) {
    if (/search|^sqlite_|^migrations$/.test(name)) continue;
    const rows = await source.selectFrom(name).selectAll().execute();
    if (rows.length === 0) continue;
    await target.insertInto(name).values(rows).execute();
    if ('seq' in rows[0])
      await sql`select setval(pg_get_serial_sequence(${name}, 'seq'), max(seq)) from ${sql.table(name)}`.execute(
        target,
      );
  }
}
