import { findSnapshot } from '../approval/snapshot.ts';
import type { Db, Tx } from '../catalog/catalog.ts';
import { findAsset } from '../catalog/records.ts';
import type { Asset, Snapshot } from '../catalog/tables.ts';
import { Refusal } from '../errors.ts';
import { mayChange, sightOf, type Caller } from './caller.ts';

export interface Sighted {
  asset: Asset;
  /** Set when the caller sees only this, and nothing newer. */
  only: Snapshot | undefined;
}

/** An asset that the caller may not see is answered just as one that does not exist. */
export function noSuchAsset(id: string): Refusal {
  return new Refusal('not-found', `There is no asset ${id}.`);
}

export async function see(db: Db, caller: Caller, id: string): Promise<Sighted> {
  const [asset, snapshot] = [await findAsset(db, id), await findSnapshot(db, id)];
  const sight = asset && sightOf(caller, asset, snapshot);
  if (!asset || !sight) throw noSuchAsset(id);
  if (asset.deletedAt)
    throw new Refusal('not-found', `Asset ${id} is deleted; it can be restored.`);
  return { asset, only: sight === 'released' ? snapshot : undefined };
}

/** Under the asset's lock: refuses a change that the transaction's caller may not make. */
export async function admitChange({ db, caller }: Tx, asset: Asset): Promise<void> {
  if (!caller) return;
  const sight = sightOf(caller, asset, await findSnapshot(db, asset.id));
  if (!sight) throw noSuchAsset(asset.id);
  if (mayChange(caller, asset, sight)) return;
  throw new Refusal(
    'forbidden',
    'Another change to this asset is waiting for review. Try again after that.',
  );
}
