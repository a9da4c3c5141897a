import { isDeepStrictEqual } from 'node:util';
import type { Metadata } from '../../platform/metadata.ts';
import { now, type Catalog, type Tx } from '../../storage/catalog/catalog.ts';
import { journal } from '../../storage/catalog/journal.ts';
import { releaseUnusedPaths, rememberPath } from '../filing/paths.ts';
import { indexSnapshot } from '../indexing/reindex.ts';
import { metadataOf, tagsOf } from '../metadata/layers.ts';
import {
  lockAsset,
  newestRecord,
  updateAsset,
  updateStatus,
  type VersionRecord,
} from '../records/records.ts';
import {
  setLiveRenditions,
  dropLiveRenditions,
  liveRenditionsOf,
} from '../release/live-renditions.ts';
import {
  isOpenAt,
  narrowest,
  nextChangeAfter,
  releaseWindowOf,
  type ReleaseWindow,
} from '../release/release-window.ts';
import { findSnapshot } from '../release/released.ts';

/**
 * Makes an approved version, as it now stands, the live one. Targets hear of it if the approval is
 * new or if anything has changed.
 */
export async function takeSnapshot(
  tx: Tx,
  record: VersionRecord,
  timeZone: string,
  isNewApproval: boolean,
): Promise<void> {
  const { asset, version } = record;
  if (asset.path === null || version.number === null) {
    throw new Error(`Asset ${asset.id} cannot go live before it has been filed.`);
  }
  const metadata = metadataOf(record);
  const window = releaseWindowOf(metadata, timeZone);
  const snapshot = {
    arrival: version.arrival,
    version: version.number,
    name: version.name,
    path: asset.path,
    metadata,
    terms: version.terms,
    tags: tagsOf(record),
    takenAt: now(),
    ...window,
  };
  const before = await findSnapshot(tx.db, asset.id);
  const renditionsBefore = before && (await liveRenditionsOf(tx.db, [asset.id]));
  if (before && before.path !== asset.path) await rememberPath(tx, asset, before.path);
  const isSame =
    !isNewApproval &&
    before &&
    isDeepStrictEqual({ ...before, ...snapshot, takenAt: before.takenAt }, before);
  await tx.db
    .insertInto('snapshots')
    .values({ assetId: asset.id, ...snapshot })
    .onConflict((conflict) => conflict.column('assetId').doUpdateSet(snapshot))
    .execute();
  await setLiveRenditions(tx, version);
  await releaseUnusedPaths(tx, asset);
  await indexSnapshot(tx, record, snapshot);
  await applyWindow(tx, record, window);
  // A date that has just passed is a change too, and `applyDueReleaseDates` will no longer find it.
  const hasDatePassed = typeof before?.changesAt === 'string' && before.changesAt <= now();
  if (
    isSame &&
    !hasDatePassed &&
    isDeepStrictEqual(await liveRenditionsOf(tx.db, [asset.id]), renditionsBefore)
  )
    return;
  await journal(tx, 'snapshot', record);
}

/** Applies an earlier expiry or a later embargo from `metadata` immediately, without a review. */
export function narrowSnapshot(
  tx: Tx,
  record: VersionRecord,
  metadata: Metadata,
  timeZone: string,
): Promise<void> {
  return narrowWindow(tx, record, releaseWindowOf(metadata, timeZone));
}

export async function narrowWindow(
  tx: Tx,
  record: VersionRecord,
  asked: ReleaseWindow,
): Promise<void> {
  const snapshot = await findSnapshot(tx.db, record.asset.id);
  if (!snapshot) return;
  const window = narrowest(snapshot, asked);
  if (
    Object.entries(window).every(
      ([field, value]) => snapshot[field as keyof ReleaseWindow] === value,
    )
  )
    return;
  await applyWindow(tx, record, window);
  await journal(tx, 'snapshot', record);
}

export async function dropSnapshot(tx: Tx, record: VersionRecord): Promise<void> {
  await dropLiveRenditions(tx, record.asset.id);
  await tx.db.deleteFrom('snapshots').where('assetId', '=', record.asset.id).execute();
  await releaseUnusedPaths(tx, record.asset);
  await updateAsset(tx, record.asset, { expiredAt: null });
  await updateStatus(tx, record);
}

async function applyWindow(tx: Tx, record: VersionRecord, window: ReleaseWindow): Promise<void> {
  const { embargoUntil, expiresAt, blockedBy } = window;
  const time = now();
  await tx.db
    .updateTable('snapshots')
    .set({ embargoUntil, expiresAt, blockedBy, changesAt: nextChangeAfter(window, time) })
    .where('assetId', '=', record.asset.id)
    .execute();
  const expiredAt = expiresAt !== null && expiresAt <= time ? expiresAt : null;
  if (expiredAt === record.asset.expiredAt) return;
  await updateAsset(tx, record.asset, { expiredAt });
  await updateStatus(tx, record);
  if (expiredAt) await journal(tx, 'asset.expired', record);
}

/** Acts on embargoes that have lifted and assets that have expired. Readers check the dates too. */
export async function applyDueReleaseDates(catalog: Catalog): Promise<'more' | void> {
  const due = await catalog.db
    .selectFrom('snapshots')
    .select('assetId')
    .where('changesAt', '<=', now())
    .limit(25)
    .execute();
  if (due.length === 0) return;
  await catalog.write(async (tx) => {
    for (const { assetId } of due) {
      const asset = await lockAsset(tx, assetId);
      const snapshot = await findSnapshot(tx.db, assetId);
      if (!asset || !snapshot?.changesAt || snapshot.changesAt > now()) continue;
      const record = await newestRecord(tx.db, asset);
      await applyWindow(tx, record, snapshot);
      if (isOpenAt(snapshot, now())) await journal(tx, 'released', record);
    }
  });
  return 'more';
}
