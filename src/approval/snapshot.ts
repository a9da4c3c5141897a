import { now, type Tx } from '../catalog/catalog.ts';
import type { VersionRecord } from '../catalog/records.ts';
import { releaseUnusedPaths } from '../filing/paths.ts';
import { metadataOf } from '../metadata/layers.ts';

/** Makes an approved version, as it now stands, the live one. */
export async function takeSnapshot(tx: Tx, record: VersionRecord): Promise<void> {
  const { asset, version } = record;
  if (asset.path === null || version.number === null) {
    throw new Error(`Asset ${asset.id} cannot go live before it has been filed.`);
  }
  const snapshot = {
    arrival: version.arrival,
    version: version.number,
    path: asset.path,
    metadata: metadataOf(record),
    terms: version.terms,
    takenAt: now(),
  };
  await tx.db
    .insertInto('snapshots')
    .values({ assetId: asset.id, ...snapshot })
    .onConflict((conflict) => conflict.column('assetId').doUpdateSet(snapshot))
    .execute();
  await releaseUnusedPaths(tx, asset);
}
