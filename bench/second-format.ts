import { sql } from 'kysely';
import type { Catalog } from '../src/storage/catalog/catalog.ts';
import { firstFormat } from '../src/storage/catalog/migrations/001/first-format.ts';
import { secondFormat } from '../src/storage/catalog/migrations/002/second-format.ts';

/** Copies a SQLite catalog of format 2 into an empty Postgres one, all but its search index. */
export async function copySecondFormat(from: Catalog, to: Catalog): Promise<void> {
  const [source, target] = [from.db.withoutPlugins(), to.db.withoutPlugins()];
  const statements = [
    ...firstFormat('postgres'),
    ...secondFormat('postgres'),
    'create table migrations (version integer primary key, applied_at text not null)',
    `insert into migrations values (1, ''), (2, '')`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(target);

  const tables = sql<{
    name: string;
  }>`select name from sqlite_master where type = 'table' order by rowid`;
  for (const { name } of (await tables.execute(source)).rows) {
    if (/search|^sqlite_|^migrations$/.test(name)) continue;
    const table = sql.table(name);
    const { rows } = await sql<object>`select * from ${table}`.execute(source);
    for (const row of rows) {
      const columns = sql.join(Object.keys(row).map((column) => sql.ref(column)));
      const values = sql.join(Object.values(row));
      await sql`insert into ${table} (${columns}) values (${values})`.execute(target);
    }
    if (rows[0] && 'seq' in rows[0])
      await sql`select setval(pg_get_serial_sequence(${name}, 'seq'), max(seq)) from ${table}`.execute(
        target,
      );
  }
}
