import { Refusal } from '../../platform/errors.ts';
import type { Metadata } from '../../platform/metadata.ts';
import type { StagedBlob } from '../../storage/blobs/blobs.ts';
import { now, type Db } from '../../storage/catalog/catalog.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import type { Caller } from '../access/caller.ts';
import { requireVisible } from '../access/visibility.ts';
import { availability } from '../release/availability.ts';
import { metadataOf } from '../metadata/layers.ts';
import { findAsset } from '../records/records.ts';
import { findSnapshot } from '../release/released.ts';

/** The version asked for, or else the newest, among those that the caller sees. */
export async function versionFor(
  db: Db,
  caller: Caller,
  id: string,
  number: number | undefined,
): Promise<Version & { isSnapshot: boolean }> {
  const { asset, only, seesVersion } = await requireVisible(db, caller, id);
  let query = db.selectFrom('versions').selectAll().where('assetId', '=', id);
  if (only ?? number === undefined) query = query.where('arrival', '=', (only ?? asset).arrival);
  if (number !== undefined) query = query.where('number', '=', number);
  const version = await query.executeTakeFirst();
  if (!version || !seesVersion(version))
    throw new Refusal('not-found', `It has no version ${number}.`);
  return { ...version, name: only?.name ?? version.name, isSnapshot: only !== undefined };
}

type ListedVersion = Omit<Version, 'receivedBy'> & {
  version: number;
  isLive: boolean;
  /** Whether the caller sees it only as it was approved. */
  isSnapshot: boolean;
  receivedBy: string | null;
};

/** The versions that the caller sees, the newest first. */
export async function listVersions(db: Db, caller: Caller, id: string): Promise<ListedVersion[]> {
  const { asset, only, seesVersion } = await requireVisible(db, caller, id);
  const snapshot = await findSnapshot(db, id);
  const live = availability({ asset, snapshot }, now()) === 'public' ? snapshot : undefined;
  const versions = await db
    .selectFrom('versions')
    .selectAll()
    .where('assetId', '=', id)
    .where('number', 'is not', null)
    .orderBy('arrival', 'desc')
    .execute();
  const items = versions.filter(seesVersion).map((it) => ({
    ...it,
    version: it.number ?? 0,
    isLive: it.arrival === live?.arrival,
    isSnapshot: only !== undefined,
  }));
  if (!only) return items;
  const approved = { name: only.name, status: 'approved', receivedBy: null } as const;
  return items.map((it) => ({ ...it, ...approved }));
}

/** Returns an earlier version's file, so that it can be resubmitted as the newest version. */
export async function fileOfVersion(
  db: Db,
  caller: Caller,
  id: string,
  version: number,
): Promise<StagedBlob & { name: string }> {
  const { only, seesVersion } = await requireVisible(db, caller, id);
  const earlier = await db
    .selectFrom('versions')
    .innerJoin('blobs', 'blobs.sha256', 'versions.sha256')
    .select(['name', 'arrival', 'receivedBy', 'blobs.key', 'blobs.sha256', 'blobs.bytes'])
    .where('assetId', '=', id)
    .where('number', '=', version)
    .executeTakeFirst();
  if (!earlier || only || !seesVersion(earlier))
    throw new Refusal('not-found', `It has no version ${version}.`);
  const { name, key, sha256, bytes } = earlier;
  return { name, key, sha256, bytes };
}

/** A version's metadata and terms, as approved if that is all that the caller sees of it. */
export async function contentSeenIn(
  db: Db,
  version: Version & { isSnapshot: boolean },
): Promise<{ metadata: Metadata; terms: string[] }> {
  const asset = version.isSnapshot ? undefined : await findAsset(db, version.assetId);
  if (asset) return { metadata: metadataOf({ asset, version }), terms: version.terms };
  return (await findSnapshot(db, version.assetId)) ?? { metadata: {}, terms: [] };
}
