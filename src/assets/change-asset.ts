import type { Catalog, Tx } from '../catalog/catalog.ts';
import { lockAsset, newestRecord, type VersionRecord } from '../catalog/records.ts';
import type { Asset } from '../catalog/tables.ts';
import { Refusal } from '../errors.ts';

export function requirePresent(id: string, asset: Asset | undefined): Asset {
  if (!asset) throw new Refusal('not-found', `There is no asset ${id}.`);
  if (asset.deletedAt)
    throw new Refusal('not-found', `Asset ${id} is deleted; it can be restored.`);
  return asset;
}

/** A caller's change to an asset's newest version, in one transaction under the asset's lock. */
export function changeAsset<Result>(
  catalog: Catalog,
  id: string,
  change: (tx: Tx, record: VersionRecord) => Promise<Result>,
): Promise<Result> {
  return catalog.write(async (tx) => {
    const asset = requirePresent(id, await lockAsset(tx, id));
    return change(tx, await newestRecord(tx.db, asset));
  });
}

/** Refuses a change by someone who was looking at an older version. */
export function requireVersion({ version }: VersionRecord, seen: number | undefined): void {
  if (seen === undefined || seen === version.number) return;
  const problem = `This is meant for version ${seen}, but the newest is ${version.number}.`;
  throw new Refusal('conflict', `${problem} Look at that one first.`);
}
