import { sql, type Expression, type RawBuilder, type SqlBool } from 'kysely';
import { now } from '../../storage/catalog/catalog.ts';
import type { Timestamp, Asset, Version, AssetStatus } from '../../storage/catalog/tables.ts';
import { isSettled } from '../records/records.ts';
import type { AssetState } from '../records/state.ts';

/** The first of these that applies is an asset's availability. Only a public asset leaves Millrace. */
export const AVAILABILITIES = [
  'deleted',
  'held',
  'retired',
  'unapproved',
  'expired',
  'embargoed',
  'public',
] as const;
export type Availability = (typeof AVAILABILITIES)[number];

/** It compares the dates with `time`, so embargoes and expiries apply without delay. */
export function availability(
  { asset, snapshot }: Pick<AssetState, 'asset' | 'snapshot'>,
  time: Timestamp,
): Availability {
  if (asset.deletedAt) return 'deleted';
  if (asset.heldAt) return 'held';
  if (asset.retiredAt) return 'retired';
  if (!snapshot) return 'unapproved';
  if (snapshot.expiresAt !== null && snapshot.expiresAt <= time) return 'expired';
  // A date that cannot be read may be an embargo.
  if (snapshot.blockedBy !== null || (snapshot.embargoUntil ?? time) > time) return 'embargoed';
  return 'public';
}

/** The twin of `availability`, for a query on `assets` that is joined to `snapshots`. */
export function availabilityInSql(time: Timestamp): RawBuilder<Availability> {
  return sql`case
    when assets.deleted_at is not null then 'deleted'
    when assets.held_at is not null then 'held'
    when assets.retired_at is not null then 'retired'
    when snapshots.asset_id is null then 'unapproved'
    when snapshots.expires_at <= ${time} then 'expired'
    when snapshots.blocked_by is not null or snapshots.embargo_until > ${time} then 'embargoed'
    else 'public' end`;
}

/** The condition that an asset must meet to leave Millrace by any route. */
export function isPublic(): Expression<SqlBool> {
  return sql`${availabilityInSql(now())} = 'public'`;
}

/** The status of the newest version, unless the asset is taken down and nothing is under way to mend that. */
export function statusOf(
  { heldAt, retiredAt, expiredAt }: Asset,
  { status }: Version,
): AssetStatus {
  if (heldAt) return 'held';
  if (retiredAt) return 'retired';
  return expiredAt && (isSettled(status) || status === 'cancelled') ? 'expired' : status;
}
