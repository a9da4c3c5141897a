import { sql, type RawBuilder } from 'kysely';
import type { Db } from '../../catalog.ts';
import { recoverLiveRevisions } from './recover-live-revisions.ts';

// This works on the tables as format 3 has them, so it uses none of the product's types or logic.

type Fields = Record<string, unknown>;

/** What format 2 read from a file. Any other derived field came from a business rule. */
const PROPERTIES = new Set(
  `colorSpace colorProfile hasAlpha frames pages duration colors dominantColors processedAt processingVersion`.split(
    ' ',
  ),
);

const APPROVERS = sql`(select name from users where role in ('approver', 'admin'))`;
const ROWS_A_STATEMENT = 100;

/** Gives the assets with `seq` above `after`, and up to `last`, their revisions and their named states. */
export async function addRevisions(db: Db, after: number, last: number): Promise<void> {
  const inRange = sql`assets.seq > ${after} and assets.seq <= ${last}`;
  const ids = sql`(select id from assets where ${inRange})`;
  const ofSnapshot = sql`versions.asset_id = snapshots.asset_id and versions.arrival = snapshots.arrival`;
  const statements = [
    sql`update versions set
      run_state = case when status = 'awaiting_approval' then 'waiting' else 'working' end,
      check_at = case when check_at < '9999' then check_at end
      where asset_id in ${ids} and check_at is not null`,
    // A sender who is neither a system nor an approver was a contributor, or may have been one.
    sql`update versions set is_trusted = 0 where asset_id in ${ids} and status != 'approved'
      and received_by not in ('admin', 'webhook', 'aem', 'bucket') and received_by not like 'feed %'
      and received_by not in ${APPROVERS}`,
    sql`update decisions set is_set_aside = 1 where asset_id in ${ids} and review <= 0`,
    sql`insert into revisions select assets.id, 1, versions.arrival, name, folder, supplied, sidecar_sha256,
      received_by, is_trusted, edits, tag_edits, placement, allowed_folders, received_by, batch_id, received_at
      from assets join versions on versions.asset_id = assets.id and versions.arrival = assets.arrival
      where ${inRange}`,
    sql`update snapshots set basis = (
      select '{"sidecar":' || sidecar || ',"lookedUp":' || looked_up || ',"stepOutputs":' || step_outputs
        || ',"described":null,"titleMatch":null,"failedChecks":[],"stages":' || coalesce(stages, '[]') || ',"review":' || case when status = 'approved' then review else coalesce((
          select max(review) from decisions where decisions.asset_id = versions.asset_id and decisions.arrival = versions.arrival
          and decision = 'approve' and decided_at <= snapshots.taken_at and review > 0
        ), 1) end || '}'
      from versions where ${ofSnapshot}
    ) where asset_id in ${ids}`,
    // No import that can be undone has set these dates, so an undo is to keep them.
    sql`update snapshots set narrowing = '{"embargoUntil":' || coalesce('"' || embargo_until || '"', 'null')
      || ',"expiresAt":' || coalesce('"' || expires_at || '"', 'null') || ',"blockedBy":null}'
      where asset_id in ${ids} and coalesce(embargo_until, expires_at) is not null`,
    sql`update assets set
      incoming = (select max(arrival) from versions where asset_id = assets.id and number is null),
      live_revision = (select 1 from snapshots where asset_id = assets.id),
      proposed_revision = case when ${isAsApproved()} then null else 1 end,
      proposed_by = case when ${isAsApproved()} then null else uploaded_by end
      where ${inRange}`,
    // An expired asset whose later version was rejected gets its status when its dates are next looked at.
    sql`update snapshots set changes_at = expires_at where asset_id in (
      select id from assets where ${inRange} and expired_at is not null and status in ('rejected', 'cancelled'))`,
  ];
  for (const statement of statements) await statement.execute(db);
  await separateRuledFields(db, ids);
  await noteWithdrawals(db, ids);
  await recoverLiveRevisions(db, inRange);
}

/** With `exists`, Postgres would work this out for the whole catalog in every batch. */
function isAsApproved(): RawBuilder<boolean> {
  return sql`1 = (select 1 from snapshots
    join versions on versions.asset_id = snapshots.asset_id and versions.arrival = snapshots.arrival
    join steps on steps.asset_id = versions.asset_id and steps.arrival = versions.arrival and steps.name = 'approve'
    where snapshots.asset_id = assets.id and snapshots.arrival = assets.arrival
    and versions.status = 'approved' and steps.state = 'done')`;
}

async function separateRuledFields(db: Db, ids: RawBuilder<unknown>): Promise<void> {
  const { rows } = await sql<{ assetId: string; arrival: number; derived: Fields }>`
    select asset_id, arrival, derived from versions where asset_id in ${ids}`.execute(db);
  const separated = rows.flatMap(({ assetId, arrival, derived }) => {
    const fields = Object.entries(derived);
    const ruled = fields.filter(([field]) => !PROPERTIES.has(field));
    if (ruled.length === 0) return [];
    const properties = fields.filter(([field]) => PROPERTIES.has(field));
    return sql`(${assetId}, cast(${arrival} as integer), ${Object.fromEntries(properties)}, ${Object.fromEntries(ruled)})`;
  });
  for (let first = 0; first < separated.length; first += ROWS_A_STATEMENT) {
    const values = sql.join(separated.slice(first, first + ROWS_A_STATEMENT));
    // Without the last condition, SQLite compares the values with every version in the table.
    await sql`with separated (asset_id, arrival, derived, ruled) as (values ${values})
      update versions set derived = separated.derived, ruled = separated.ruled from separated
      where versions.asset_id = separated.asset_id and versions.arrival = separated.arrival
      and versions.asset_id in (select asset_id from separated)`.execute(db);
  }
}

/** Format 2 stored a withdrawal as a rejection in review 0. */
async function noteWithdrawals(db: Db, ids: RawBuilder<unknown>): Promise<void> {
  const { rows } = await sql<{ assetId: string }>`
    select asset_id, approver as "by", comment, decided_at as "at" from decisions
    where asset_id in ${ids} and review = 0
    and not exists (select 1 from snapshots where snapshots.asset_id = decisions.asset_id) order by seq`.execute(
    db,
  );
  for (const { assetId, ...withdrawal } of rows)
    await sql`update assets set withdrawal = ${withdrawal} where id = ${assetId}`.execute(db);
}
