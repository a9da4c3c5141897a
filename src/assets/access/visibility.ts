import { Refusal } from '../../platform/errors.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { IS_BEING_REMOVED } from '../../storage/catalog/conditions.ts';
import type { Asset, Snapshot, Version } from '../../storage/catalog/tables.ts';
import { findAsset } from '../records/records.ts';
import { publishingWarnings } from '../release/publish-step.ts';
import { findSnapshot } from '../release/released.ts';
import { hasRole, visibilityOf, type Caller } from './caller.ts';

export interface VisibleAsset {
  asset: Asset;
  /** Set when the caller may see only this snapshot, and nothing newer. */
  only: Snapshot | undefined;
  /**
   * Whether the caller may see a version. Uploading one version does not give access to other
   * people's versions, unless those are released anyway.
   */
  seesVersion: (version: Pick<Version, 'arrival' | 'receivedBy'>) => boolean;
}

/** An asset that the caller may not see gets the same error as one that does not exist. */
export function noSuchAsset(id: string): Refusal {
  return new Refusal('not-found', `There is no asset ${id}.`);
}

export function deletedAsset(id: string, warnings: string[] = []): Refusal {
  return new Refusal(
    'not-found',
    [`Asset ${id} is deleted; it can be restored.`, ...warnings].join(' '),
  );
}

export async function requireVisible(db: Db, caller: Caller, id: string): Promise<VisibleAsset> {
  const [asset, snapshot] = [await findAsset(db, id), await findSnapshot(db, id)];
  const visibility = asset && visibilityOf(caller, asset, snapshot);
  if (!asset || !visibility) throw noSuchAsset(id);
  if (asset.deletedAt) {
    const publications = db.selectFrom('publications').selectAll().where('assetId', '=', id);
    throw deletedAsset(
      id,
      publishingWarnings(await publications.where(IS_BEING_REMOVED).execute()),
    );
  }
  const isOut = visibilityOf({ ...caller, role: 'viewer' }, asset, snapshot) !== undefined;
  return {
    asset,
    only: visibility === 'released' ? snapshot : undefined,
    seesVersion: ({ arrival, receivedBy }) =>
      hasRole(caller, 'approver') ||
      (isOut && arrival === snapshot?.arrival) ||
      (visibility === 'whole' && (receivedBy === caller.name || arrival === asset.arrival)),
  };
}
