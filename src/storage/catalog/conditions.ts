import { sql, type SqlBool } from 'kysely';

// Conditions that several queries share. They use literals so that the query planner can match them
// to partial indexes.

/** For `versions`: the version's workflow is running, or is waiting for a person. */
export const RUN_IS_OPEN = sql<SqlBool>`versions.run_state != 'closed'`;

/** For `versions`: the version's run is open, and is not just waiting for approval. */
export const RUN_IS_BUSY = sql<SqlBool>`versions.run_state = 'working'`;

/**
 * For `versions`: the version's run takes up room in the pipeline. One that has been decided on, and has only to
 * close, does not. After a bulk approval there may be a million of those.
 */
export const RUN_HAS_STEPS_LEFT = sql<SqlBool>`${RUN_IS_BUSY} and exists (
  select 1 from steps as due
  where due.asset_id = versions.asset_id and due.arrival = versions.arrival and due.state in ('pending', 'running'))`;

/** For `versions`: the version's workflow is waiting for a person. */
export const RUN_IS_WAITING = sql<SqlBool>`versions.run_state = 'waiting'`;

/** For `versions` joined to `assets`: the version is the asset's newest. */
export const IS_NEWEST_VERSION = sql<SqlBool>`versions.asset_id = assets.id and versions.arrival = assets.arrival`;

/** The same, or the version is the one that is live. */
export const IS_NEWEST_OR_LIVE_VERSION = sql<SqlBool>`versions.asset_id = assets.id and versions.arrival in (
  assets.arrival, (select live.arrival from snapshots as live where live.asset_id = assets.id))`;

/** For `publications`: the asset has been taken down, but its files may still be on the target. */
export const IS_BEING_REMOVED = sql<SqlBool>`publications.removing_since is not null`;

/** For `publications`: its removal has failed, or has got no answer. */
export const IS_STILL_PUBLIC = sql<SqlBool>`${IS_BEING_REMOVED} and publications.cause is not null`;

/** For a query on `assets`. An expiry hides the rejection of a renewal from the asset's own status. */
export const HAS_REJECTED_PROPOSAL = sql<SqlBool>`assets.status in ('rejected', 'expired')
  and exists (select 1 from versions where ${IS_NEWEST_VERSION} and versions.status = 'rejected')`;
