import { v7 as uuid } from 'uuid';
import { Refusal } from '../../platform/errors.ts';
import { now, type Catalog, type Tx } from '../../storage/catalog/catalog.ts';
import type { Asset, Hold } from '../../storage/catalog/tables.ts';
import { hasRole, type Caller } from '../access/caller.ts';
import { noSuchAsset, requireMayChange } from '../access/visibility.ts';
import {
  endHold,
  holdsOn,
  lockHolds,
  lockWithCopies,
  coverWithCopies,
  lockWithHeld,
} from './holds.ts';

export function mayLift(caller: Caller, { placedBy, groups }: Hold): boolean {
  if (!hasRole(caller, 'approver')) return false;
  const isTheirs =
    groups.length > 0
      ? groups.some((group) => caller.groups.includes(group))
      : placedBy === caller.name;
  return isTheirs || caller.role === 'admin';
}

/** A deleted or a retired asset can be held too, which keeps it from being purged or restored to view. */
async function requireHoldable(tx: Tx, id: string, asset: Asset | undefined): Promise<Asset> {
  if (!asset) throw noSuchAsset(id);
  await requireMayChange(tx, asset);
  return asset;
}

export function placeHold(
  catalog: Catalog,
  caller: Caller,
  id: string,
  reason: string,
): Promise<void> {
  return catalog.as(caller).write(async (tx) => {
    await lockHolds(tx);
    const asset = await requireHoldable(tx, id, await lockWithCopies(tx, id));
    const { name: placedBy, groups } = caller;
    const same = (await holdsOn(tx.db, [id])).find(
      (hold) => hold.placedBy === placedBy && hold.reason === reason,
    );
    // The same request again, or for a copy that the hold already covers, adds no second hold.
    const hold = same ?? { id: uuid(), assetId: id, reason, placedBy, groups, placedAt: now() };
    if (!same) await tx.db.insertInto('holds').values(hold).execute();
    await coverWithCopies(tx, hold, asset);
  });
}

/** Lifts those of an asset's holds that the caller may lift. */
export function liftHolds(
  catalog: Catalog,
  caller: Caller,
  id: string,
  comment: string | null,
): Promise<void> {
  return catalog.as(caller).write(async (tx) => {
    await lockHolds(tx);
    await requireHoldable(tx, id, await lockWithHeld(tx, id));
    const holds = await holdsOn(tx.db, [id]);
    const [first] = holds;
    if (!first) throw new Refusal('conflict', 'It is not on hold.');
    const theirs = holds.filter((hold) => mayLift(caller, hold));
    if (theirs.length === 0) {
      const who =
        first.groups.length > 0 ? `the group ${first.groups.join(' or ')}` : first.placedBy;
      throw new Refusal('forbidden', `Only ${who}, or an admin, can lift this hold.`);
    }
    for (const hold of theirs) await endHold(tx, hold, comment);
  });
}
