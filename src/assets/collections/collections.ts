import { v7 as uuid } from 'uuid';
import { Refusal } from '../../platform/errors.ts';
import { now, type Catalog, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { writeEntry } from '../../storage/catalog/journal.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import { hasRole, type Caller } from '../access/caller.ts';
import { recordEndOfShares } from '../access/ended-shares.ts';
import { scopesFor } from '../search/scopes.ts';

/** A link shows a whole collection on one page. */
const MOST_ASSETS = 5000;

export type Collection = Tables['collections'];

/** A name can give away a campaign, so someone who is limited to folders sees only their own collections. */
function maySee({ name, folders }: Caller, { createdBy }: Collection): boolean {
  return folders === null || createdBy === name;
}

export function mayChangeCollection(caller: Caller, collection: Collection): boolean {
  const isOwn = collection.createdBy === caller.name && hasRole(caller, 'contributor');
  return isOwn || (hasRole(caller, 'approver') && maySee(caller, collection));
}

export async function listCollections(db: Db, caller: Caller): Promise<Collection[]> {
  const all = await db.selectFrom('collections').selectAll().execute();
  return all
    .filter((each) => maySee(caller, each))
    .sort((one, other) => one.name.localeCompare(other.name));
}

export async function requireCollection(db: Db, caller: Caller, id: string): Promise<Collection> {
  const found = await db
    .selectFrom('collections')
    .selectAll()
    .where('id', '=', id)
    .executeTakeFirst();
  if (!found || !maySee(caller, found))
    throw new Refusal('not-found', 'There is no such collection.');
  return found;
}

export async function createCollection(
  db: Db,
  { name: createdBy }: Caller,
  name: string,
): Promise<Collection> {
  const collection = { id: uuid(), name, createdBy, createdAt: now() };
  await db.insertInto('collections').values(collection).execute();
  return collection;
}

function change<Result>(
  catalog: Catalog,
  caller: Caller,
  id: string,
  apply: (tx: Tx) => Promise<Result>,
): Promise<Result> {
  return catalog.as(caller).write(async (tx) => {
    await tx.engine.lock(tx.db, `collection ${id}`);
    if (!mayChangeCollection(caller, await requireCollection(tx.db, caller, id)))
      throw new Refusal('forbidden', 'Only its maker or an approver can change this collection.');
    return apply(tx);
  });
}

export async function renameCollection(
  catalog: Catalog,
  caller: Caller,
  id: string,
  name: string,
): Promise<void> {
  await change(catalog, caller, id, ({ db }) =>
    db.updateTable('collections').set({ name }).where('id', '=', id).execute(),
  );
}

/** Its links end with it. Its assets stay. */
export async function deleteCollection(
  catalog: Catalog,
  caller: Caller,
  id: string,
): Promise<void> {
  await change(catalog, caller, id, async (tx) => {
    await recordEndOfShares(tx, await openSharesOf(tx.db, id));
    await tx.db.deleteFrom('collections').where('id', '=', id).execute();
  });
}

function openSharesOf(db: Db, collectionId: string): Promise<Tables['shares'][]> {
  return db
    .selectFrom('shares')
    .selectAll()
    .where('collectionId', '=', collectionId)
    .where('expiresAt', '>', now())
    .execute();
}

/** Adds those of the assets that the caller can see, and returns how many that is. */
export function addToCollection(
  catalog: Catalog,
  caller: Caller,
  id: string,
  assetIds: string[],
): Promise<number> {
  return change(catalog, caller, id, async (tx) => {
    const { db } = tx;
    const visible: { id: string }[] = [];
    for (const { query } of scopesFor(tx, { ids: assetIds }, caller))
      visible.push(...(await query.select('assets.id').execute()));
    if (visible.length === 0) return 0;
    const added = await db
      .insertInto('collectionAssets')
      .values(visible.map((asset) => ({ collectionId: id, assetId: asset.id })))
      .onConflict((conflict) => conflict.doNothing())
      .returning('assetId')
      .execute();
    const { count } = await db
      .selectFrom('collectionAssets')
      .select((eb) => eb.fn.countAll<number>().as('count'))
      .where('collectionId', '=', id)
      .executeTakeFirstOrThrow();
    if (count > MOST_ASSETS)
      throw new Refusal('too-large', `A collection holds at most ${MOST_ASSETS} assets.`);
    for (const { id: share, expiresAt } of await openSharesOf(db, id))
      for (const { assetId } of added)
        await writeEntry(tx, 'shared', assetId, { share, expiresAt });
    return visible.length;
  });
}

export async function removeFromCollection(
  catalog: Catalog,
  caller: Caller,
  id: string,
  assetIds: string[],
): Promise<void> {
  await change(catalog, caller, id, async (tx) => {
    const removed = await tx.db
      .deleteFrom('collectionAssets')
      .where('collectionId', '=', id)
      .where('assetId', 'in', assetIds)
      .returning('assetId')
      .execute();
    const ids = removed.map(({ assetId }) => assetId);
    await recordEndOfShares(tx, await openSharesOf(tx.db, id), ids);
  });
}

export async function assetIdsIn(db: Db, collectionId: string): Promise<string[]> {
  const rows = await db
    .selectFrom('collectionAssets')
    .select('assetId')
    .where('collectionId', '=', collectionId)
    .execute();
  return rows.map(({ assetId }) => assetId);
}
