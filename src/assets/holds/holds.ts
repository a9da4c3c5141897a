import type { SelectQueryBuilder } from 'kysely';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { journal } from '../../storage/catalog/journal.ts';
import type { Asset, Hold, Tables, Version } from '../../storage/catalog/tables.ts';
import {
  lockAsset,
  newestRecord,
  updateAsset,
  updateStatus,
  type VersionRecord,
} from '../records/records.ts';
import { sameFilesAs } from '../release/public-copy.ts';
import { hasOpenRun, startRun } from '../runs/runs.ts';

// A hold covers the asset that it was placed on, and every asset that has or gets the same bytes. An
// asset stays covered until every hold on it has been lifted, and so is each file that it is given.
//
// Locks are taken in one order: `holds`, then assets by id, then files by hash.

export type HoldOnAsset = Hold & { heldAssetId: string };

export function holdsOn(db: Db, assetIds: string[]): Promise<HoldOnAsset[]> {
  return db
    .selectFrom('heldAssets')
    .innerJoin('holds', 'holds.id', 'heldAssets.holdId')
    .selectAll('holds')
    .select('heldAssets.assetId as heldAssetId')
    .where('heldAssets.assetId', 'in', assetIds)
    .orderBy('holds.id')
    .execute();
}

/** Puts a locked asset under a hold. */
async function coverAsset(tx: Tx, hold: Hold, asset: Asset): Promise<void> {
  const added = await tx.db
    .insertInto('heldAssets')
    .values({ holdId: hold.id, assetId: asset.id })
    .onConflict((conflict) => conflict.doNothing())
    .returning('holdId')
    .executeTakeFirst();
  if (!added) return;
  const record = await setHeld(tx, asset, asset.heldAt ?? now());
  await journal({ ...tx, actor: hold.placedBy }, 'asset.held', record, { reason: hold.reason });
}

/** Takes the first lock of any transaction that places or lifts a hold. */
export function lockHolds(tx: Tx): Promise<void> {
  return tx.engine.lock(tx.db, 'holds');
}

async function withSameFiles(db: Db, files: string[]): Promise<string[]> {
  return [...new Set([...(await sameFilesAs(db, files)).values()].flat())];
}

/** The newest and the live version of each asset. */
function currentVersions(
  db: Db,
): SelectQueryBuilder<Tables, 'versions', Pick<Version, 'assetId' | 'sha256'>> {
  return db
    .selectFrom('versions')
    .select(['assetId', 'sha256'])
    .where((eb) =>
      eb.or([
        eb(
          'arrival',
          '=',
          eb
            .selectFrom('assets')
            .select('assets.arrival')
            .whereRef('assets.id', '=', 'versions.assetId'),
        ),
        eb(
          'arrival',
          '=',
          eb
            .selectFrom('snapshots')
            .select('snapshots.arrival')
            .whereRef('snapshots.assetId', '=', 'versions.assetId'),
        ),
      ]),
    );
}

async function currentFilesOf(db: Db, assetId: string): Promise<string[]> {
  const versions = await currentVersions(db).where('assetId', '=', assetId).execute();
  return versions.flatMap(({ sha256 }) => sha256 ?? []);
}

async function assetsWithFiles(db: Db, files: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  const versions = await currentVersions(db).where('sha256', 'in', files).execute();
  return versions.map(({ assetId }) => assetId);
}

async function lockAssets(tx: Tx, ids: string[]): Promise<Asset[]> {
  const assets = [];
  for (const id of [...new Set(ids)].sort()) assets.push(await lockAsset(tx, id));
  return assets.filter((asset) => asset !== undefined);
}

/** Storing a file takes the same lock, so no upload of one can slip in. */
async function lockFiles({ db, engine }: Tx, files: string[]): Promise<void> {
  for (const sha256 of files.toSorted()) await engine.lock(db, `blob ${sha256}`);
}

/** Locks an asset together with its copies, which a hold on it will cover. */
export async function lockWithCopies(tx: Tx, id: string): Promise<Asset | undefined> {
  const files = await withSameFiles(tx.db, await currentFilesOf(tx.db, id));
  const assets = await lockAssets(tx, [id, ...(await assetsWithFiles(tx.db, files))]);
  return assets.find((asset) => asset.id === id);
}

/** Puts a locked asset under a hold, with its newest and its live file and all their copies. */
export async function coverWithCopies(tx: Tx, hold: Hold, asset: Asset): Promise<void> {
  await coverAsset(tx, hold, asset);
  await coverFiles(tx, hold, await currentFilesOf(tx.db, asset.id));
}

async function coverFiles(tx: Tx, hold: Hold, given: string[]): Promise<void> {
  if (given.length === 0) return;
  const files = await withSameFiles(tx.db, given);
  await lockFiles(tx, files);
  await tx.db
    .insertInto('heldBytes')
    .values(files.map((sha256) => ({ holdId: hold.id, sha256 })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  for (const copy of await lockAssets(tx, await assetsWithFiles(tx.db, files)))
    await coverAsset(tx, hold, copy);
}

/** Call this when a locked asset has been given bytes. */
export async function applyHoldsOnBytes(tx: Tx, asset: Asset, sha256: string): Promise<void> {
  const { db } = tx;
  if (asset.heldAt)
    for (const hold of await holdsOn(db, [asset.id])) await coverFiles(tx, hold, [sha256]);
  const holds = await db
    .selectFrom('heldBytes')
    .innerJoin('holds', 'holds.id', 'heldBytes.holdId')
    .selectAll('holds')
    .where('sha256', 'in', await withSameFiles(db, [sha256]))
    .execute();
  for (const hold of holds) await coverAsset(tx, hold, asset);
}

/** Locks an asset together with every other that its holds cover. */
export async function lockWithHeld(tx: Tx, id: string): Promise<Asset | undefined> {
  const holdIds = tx.db.selectFrom('heldAssets').select('holdId').where('assetId', '=', id);
  const held = tx.db.selectFrom('heldAssets').select('assetId').where('holdId', 'in', holdIds);
  const assets = await lockAssets(tx, [id, ...(await held.execute()).map((it) => it.assetId)]);
  return assets.find((asset) => asset.id === id);
}

/** Ends a hold, for every asset that it covers. */
export async function endHold(tx: Tx, hold: Hold, comment: string | null): Promise<void> {
  // Without these locks, an upload of the bytes could be held just as the hold ends, and stay so.
  const files = tx.db.selectFrom('heldBytes').select('sha256').where('holdId', '=', hold.id);
  await lockFiles(
    tx,
    (await files.execute()).map(({ sha256 }) => sha256),
  );
  const covered = await tx.db
    .deleteFrom('heldAssets')
    .where('holdId', '=', hold.id)
    .returning('assetId')
    .execute();
  await tx.db.deleteFrom('holds').where('id', '=', hold.id).execute();
  for (const { assetId } of covered) {
    const asset = await lockAsset(tx, assetId);
    if (!asset) continue;
    const hasOthers = (await holdsOn(tx.db, [assetId])).length > 0;
    const record = await setHeld(tx, asset, hasOthers ? asset.heldAt : null);
    await journal(tx, 'asset.hold_lifted', record, { comment });
  }
}

async function setHeld(tx: Tx, asset: Asset, heldAt: string | null): Promise<VersionRecord> {
  const record = await newestRecord(tx.db, asset);
  if (heldAt === asset.heldAt) return record;
  await updateAsset(tx, asset, { heldAt });
  await updateStatus(tx, record);
  // The `approve` step runs again, to show the hold in Temporal or to apply what the hold had put off.
  const { version } = record;
  if (version.status === 'awaiting_approval' && hasOpenRun(version))
    await startRun(tx, record, { priority: version.priority });
  return record;
}
