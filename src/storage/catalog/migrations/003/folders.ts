import type { Engine } from '../../catalog.ts';

export function folders(engine: Engine['name']): string[] {
  const limitsIn = (table: string): string =>
    engine === 'sqlite'
      ? `select value from ${table}, json_each(${table}.folders)`
      : `select json_array_elements_text(folders::json) as value from ${table}`;
  return [
    `alter table folders rename to listed_folders`,
    `create table folders (id text primary key, path text not null, is_listed integer not null)`,
    `create index folders_by_path on folders (path)`,
    // An id is any text. These folders take their present path as theirs, so no limit needs rewriting.
    `insert into folders select path, path, 1 from listed_folders`,
    `insert into folders select value, value, 0
      from (${limitsIn('users')} union ${limitsIn('shares')}) as limits
      where value not in (select path from listed_folders)`,
    `drop table listed_folders`,
    `alter table users rename column folders to folder_ids`,
    `alter table shares rename column folders to folder_ids`,

    `create table folder_moves ("from" text primary key, "to" text not null, is_merge integer not null)`,
    `create table folder_renames ("from" text not null, "to" text not null, at text not null)`,
    `create table granted_folders (
      grantee text not null,
      written text not null,
      folder_id text not null references folders (id),
      primary key (grantee, written)
    )`,
  ];
}
