import { sql, type Expression, type SqlBool } from 'kysely';
import { v7 as uuid } from 'uuid';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import { isInside } from '../metadata/places.ts';
import { movedPath, type FolderMove } from './move-folder.ts';

// Limits name folders by id, so they follow a rename. Null stands for no limit throughout.

/** Call before recording or moving a folder, so that no limit is set on a path as it changes. */
export function lockFolders({ db, engine }: Tx): Promise<void> {
  return engine.lock(db, 'folders');
}

/** The id of the folder at this path, which is recorded if it is new. */
export async function folderIdAt(tx: Tx, path: string): Promise<string> {
  await lockFolders(tx);
  const known = await tx.db
    .selectFrom('folders')
    .select('id')
    .where('path', '=', path)
    .executeTakeFirst();
  if (known) return known.id;
  const id = uuid();
  await tx.db.insertInto('folders').values({ id, path, isListed: 0 }).execute();
  return id;
}

export async function folderIdsAt(tx: Tx, paths: string[] | null): Promise<string[] | null> {
  const ids = [];
  for (const path of paths ?? []) ids.push(await folderIdAt(tx, path));
  return paths && ids;
}

/**
 * The paths that these folders have now. Until its move is done, a folder has assets under both
 * names. The new one comes first, because an upload goes to a user's first folder.
 */
export async function pathsOfFolders(db: Db, ids: string[] | null): Promise<string[] | null> {
  if (!ids?.length) return ids;
  // One query, so that a move cannot end between reading the folders and reading the moves.
  const rows = await db
    .selectFrom('folders')
    .leftJoin('folderMoves', (join) => join.onTrue())
    .select(['id', 'path', 'from', 'to'])
    .where('id', 'in', ids)
    .execute();
  const paths = ids.flatMap((id) => {
    const own = rows.filter((row) => row.id === id);
    const moved = own.flatMap(({ path, from, to }) =>
      from && to && isInside([from], path) ? movedPath({ from, to }, path) : [],
    );
    return [...moved, ...own.map(({ path }) => path)];
  });
  return [...new Set(paths)];
}

/** Gives a user or a share the paths of the folders that it is limited to, in place of their ids. */
export async function withFolderPaths<Row extends { folderIds: string[] | null }>(
  db: Db,
  { folderIds, ...row }: Row,
): Promise<Omit<Row, 'folderIds'> & { folders: string[] | null }> {
  return { ...row, folders: await pathsOfFolders(db, folderIds) };
}

/** The records of a folder and of those below it. */
export function foldersIn(db: Db, folder: string): Promise<Tables['folders'][]> {
  return db.selectFrom('folders').selectAll().where(isAtOrBelow(folder)).execute();
}

export function isAtOrBelow(folder: string): Expression<SqlBool> {
  return sql`substr(path || '/', 1, ${sql.lit([...folder].length + 1)}) = ${`${folder}/`}`;
}

/** Ends a move that has begun: the folder, and those below it, give up their old paths. */
export async function finishFolderMove(tx: Tx, move: FolderMove | undefined): Promise<void> {
  if (!move) return;
  const { db } = tx;
  await lockFolders(tx);
  const { numDeletedRows } = await db
    .deleteFrom('folderMoves')
    .where('from', '=', move.from)
    .where('to', '=', move.to)
    .executeTakeFirst();
  if (Number(numDeletedRows) === 0) return;
  await db
    .insertInto('folderRenames')
    .values({ from: move.from, to: move.to, at: now() })
    .execute();
  for (const { id, path } of await foldersIn(db, move.from)) {
    await db
      .updateTable('folders')
      .set({ path: movedPath(move, path) })
      .where('id', '=', id)
      .execute();
  }
}

/** A merge cannot be taken back, so one that stops before it has moved anything leaves no trace. */
export async function forgetMerge({ db }: Tx, { from }: FolderMove): Promise<void> {
  await db.deleteFrom('folderMoves').where('from', '=', from).where('isMerge', '=', 1).execute();
}
