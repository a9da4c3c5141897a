import type { SelectQueryBuilder } from 'kysely';
import { v7 as uuid } from 'uuid';
import { now, type Tx, type Db } from '../../storage/catalog/catalog.ts';
import { IS_NEWEST_OR_LIVE_VERSION } from '../../storage/catalog/conditions.ts';
import type { Asset, Hold, Tables, Version } from '../../storage/catalog/tables.ts';
import { ADMIN } from '../access/caller.ts';
import { noSuchAsset } from '../access/visibility.ts';
import { mayLift, requireAction, type ActionName } from '../life-cycle/actions.ts';
import { changeAsset } from '../life-cycle/commit.ts';
import type { Rules } from '../life-cycle/draft.ts';
import { lockState } from '../life-cycle/load.ts';
import type { AssetState } from '../records/state.ts';
import { lockAssets } from '../records/records.ts';
import { sameFilesAs } from '../release/public-copy.ts';

// A hold covers the asset that it was placed on, and every asset that has or gets the same bytes. An
// asset stays covered until every hold on it has been lifted, and so is each file that it is given.
//
// Locks are taken in one order: `holds`, then assets by id, then files by hash.

/** Call this before locking any asset, in a transaction that places or lifts holds. */
export function lockHolds(tx: Tx): Promise<void> {
  return tx.engine.lock(tx.db, 'holds');
}

/** A deleted or a retired asset can be held too, which keeps it from being purged or restored to view. */
export async function placeHold(tx: Tx, rules: Rules, id: string, reason: string): Promise<void> {
  await lockHolds(tx);
  const copies = await assetsWithFiles(
    tx.db,
    await sameFilesAs(tx.db, await currentFilesOf(tx.db, id)),
  );
  const { holds } = await lockAmong(tx, rules, id, copies, 'hold');

  const { name: placedBy, groups } = tx.caller ?? ADMIN;
  // The same request again, or for a copy that the hold already covers, adds no second hold.
  const same = holds.find((each) => each.placedBy === placedBy && each.reason === reason);
  const hold = same ?? { id: uuid(), assetId: id, reason, placedBy, groups, placedAt: now() };
  if (!same) await tx.db.insertInto('holds').values(hold).execute();
  await coverAssets(tx, rules, hold, [id]);
  await coverFiles(tx, rules, hold, await currentFilesOf(tx.db, id));
}

/** Lifts those of an asset's holds that the caller may lift, for every asset that they cover. */
export async function liftHolds(
  tx: Tx,
  rules: Rules,
  id: string,
  comment: string | null,
): Promise<void> {
  const { db, caller = ADMIN } = tx;
  await lockHolds(tx);
  const holdIds = db.selectFrom('heldAssets').select('holdId').where('assetId', '=', id);
  const held = await db
    .selectFrom('heldAssets')
    .select('assetId')
    .where('holdId', 'in', holdIds)
    .execute();
  const { holds } = await lockAmong(
    tx,
    rules,
    id,
    held.map(({ assetId }) => assetId),
    'lift',
  );

  for (const { id: holdId } of holds.filter((hold) => mayLift(caller, hold))) {
    // Without these locks, an upload of the bytes could be held just as the hold ends, and stay so.
    const files = await db
      .selectFrom('heldBytes')
      .select('sha256')
      .where('holdId', '=', holdId)
      .execute();
    await lockFiles(
      tx,
      files.map(({ sha256 }) => sha256),
    );
    const covered = await db
      .selectFrom('heldAssets')
      .select('assetId')
      .where('holdId', '=', holdId)
      .execute();
    for (const { assetId } of covered)
      await changeAsset(tx, rules, assetId, { type: 'lift', holdId, comment });
    await db.deleteFrom('holds').where('id', '=', holdId).execute();
  }
}

/** Call this when a locked asset has been given bytes. Returns its new state, if they are on hold. */
export async function applyHoldsOnBytes(
  tx: Tx,
  rules: Rules,
  asset: Asset,
  sha256: string,
): Promise<AssetState | undefined> {
  const own = asset.heldAt ? ((await lockState(tx, asset.id))?.holds ?? []) : [];
  for (const hold of own) await coverFiles(tx, rules, hold, [sha256]);
  return holdIfFilesAre(tx, rules, asset.id, [sha256]);
}

/** Brings a locked asset under the holds on these files of its own. Returns its new state, if there are any. */
export async function holdIfFilesAre(
  tx: Tx,
  rules: Rules,
  id: string,
  files: string[],
): Promise<AssetState | undefined> {
  if (files.length === 0) return undefined;
  const holds = await tx.db
    .selectFrom('heldBytes')
    .innerJoin('holds', 'holds.id', 'heldBytes.holdId')
    .selectAll('holds')
    .where('sha256', 'in', await sameFilesAs(tx.db, files))
    .execute();
  for (const hold of holds) await coverAssets(tx, rules, hold, [id]);
  return holds.length > 0 ? lockState(tx, id) : undefined;
}

/** Locks an asset together with the others that the action will reach, and checks the caller's right to it. */
async function lockAmong(
  tx: Tx,
  { config }: Rules,
  id: string,
  others: string[],
  action: ActionName,
): Promise<AssetState> {
  await lockAssets(tx, [id, ...others]);
  const state = await lockState(tx, id);
  if (!state) throw noSuchAsset(id);
  requireAction({ ...state, config, caller: tx.caller, now: now() }, action);
  return state;
}

async function coverAssets(tx: Tx, rules: Rules, hold: Hold, ids: string[]): Promise<void> {
  for (const { id } of await lockAssets(tx, ids)) {
    const added = await tx.db
      .insertInto('heldAssets')
      .values({ holdId: hold.id, assetId: id })
      .onConflict((conflict) => conflict.doNothing())
      .returning('holdId')
      .executeTakeFirst();
    if (added) await changeAsset(tx, rules, id, { type: 'hold', hold });
  }
}

async function coverFiles(tx: Tx, rules: Rules, hold: Hold, given: string[]): Promise<void> {
  const files = await sameFilesAs(tx.db, given);
  if (files.length === 0) return;
  await lockFiles(tx, files);
  await tx.db
    .insertInto('heldBytes')
    .values(files.map((sha256) => ({ holdId: hold.id, sha256 })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await coverAssets(tx, rules, hold, await assetsWithFiles(tx.db, files));
}

/** Storing a file takes the same lock, so no upload of one can slip in. */
async function lockFiles({ db, engine }: Tx, files: string[]): Promise<void> {
  for (const sha256 of files.toSorted()) await engine.lock(db, `blob ${sha256}`);
}

function currentVersions(
  db: Db,
): SelectQueryBuilder<Tables, 'versions' | 'assets', Pick<Version, 'assetId' | 'sha256'>> {
  return db
    .selectFrom('versions')
    .innerJoin('assets', (join) => join.on(IS_NEWEST_OR_LIVE_VERSION))
    .select(['assetId', 'sha256']);
}

async function currentFilesOf(db: Db, assetId: string): Promise<string[]> {
  const versions = await currentVersions(db).where('assetId', '=', assetId).execute();
  return versions.flatMap(({ sha256 }) => sha256 ?? []);
}

async function assetsWithFiles(db: Db, files: string[]): Promise<string[]> {
  const versions = await currentVersions(db)
    .where('sha256', 'in', ['', ...files])
    .execute();
  return versions.map(({ assetId }) => assetId);
}
