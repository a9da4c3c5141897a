import { isDeepStrictEqual } from 'node:util';
import { sql, type RawBuilder } from 'kysely';
import type { Db } from '../../catalog.ts';

// This works on the tables as format 3 has them, so it uses none of the product's types or logic.

type Fields = Record<string, unknown>;

/** What format 2 read from a file. Any other derived field came from a business rule. */
const PROPERTIES = new Set(
  `colorSpace colorProfile hasAlpha frames pages duration colors dominantColors processedAt processingVersion`.split(
    ' ',
  ),
);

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
    sql`update decisions set is_set_aside = 1 where asset_id in ${ids} and review <= 0`,
    sql`insert into revisions select assets.id, 1, versions.arrival, name, folder, supplied, sidecar_sha256,
      received_by, is_trusted, edits, tag_edits, placement, allowed_folders, received_by, batch_id, received_at
      from assets join versions on versions.asset_id = assets.id and versions.arrival = assets.arrival
      where ${inRange}`,
    sql`update snapshots set basis = (
      select '{"sidecar":' || sidecar || ',"lookedUp":' || looked_up || ',"stepOutputs":' || step_outputs
        || ',"stages":' || coalesce(stages, '[]') || ',"review":' || case when status = 'approved' then review else coalesce((
          select max(review) from decisions where decisions.asset_id = versions.asset_id and decisions.arrival = versions.arrival
          and decision = 'approve' and decided_at <= snapshots.taken_at and review > 0
        ), 1) end || '}'
      from versions where ${ofSnapshot}
    ) where asset_id in ${ids}`,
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

function isAsApproved(): RawBuilder<boolean> {
  return sql`exists (select 1 from snapshots
    join versions on versions.asset_id = snapshots.asset_id and versions.arrival = snapshots.arrival
    join steps on steps.asset_id = versions.asset_id and steps.arrival = versions.arrival and steps.name = 'approve'
    where snapshots.asset_id = assets.id and snapshots.arrival = assets.arrival
    and versions.status = 'approved' and steps.state = 'done')`;
}

async function separateRuledFields(db: Db, ids: RawBuilder<unknown>): Promise<void> {
  const { rows } = await sql<{ assetId: string; arrival: number; derived: Fields }>`
    select asset_id, arrival, derived from versions where asset_id in ${ids}`.execute(db);
  for (const { assetId, arrival, derived } of rows) {
    const [properties, ruled] = [true, false].map((isProperty) =>
      Object.fromEntries(
        Object.entries(derived).filter(([field]) => PROPERTIES.has(field) === isProperty),
      ),
    );
    if (isDeepStrictEqual(ruled, {})) continue;
    await sql`update versions set derived = ${properties}, ruled = ${ruled}
      where asset_id = ${assetId} and arrival = ${arrival}`.execute(db);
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

interface Pending extends Record<
  | 'edits'
  | 'metadata'
  | 'supplied'
  | 'embedded'
  | 'carried'
  | 'derived'
  | 'ruled'
  | 'sidecar'
  | 'lookedUp',
  Fields
> {
  id: string;
  isSameFile: boolean | 0 | 1;
  isApproved: boolean | 0 | 1;
  livePath: string;
  liveName: string;
  name: string;
  placement: { folder: string; name: string } | null;
  tagEdits: { added: string[]; removed: string[] } | null;
  tags: { label: string; source: string }[];
  stepOutputs: { metadata: Fields }[];
  editor: string | null;
}

/**
 * Format 2 wrote a proposed change over the approved one, and kept only the outcome of the approved one, in
 * the snapshot. This finds a revision that gives that outcome.
 */
async function recoverLiveRevisions(db: Db, inRange: RawBuilder<unknown>): Promise<void> {
  const { rows } = await sql<Pending>`
    select assets.id, edits, tag_edits, placement, snapshots.metadata, snapshots.tags, snapshots.path as live_path,
      snapshots.name as live_name, versions.name, supplied, embedded, carried, derived, ruled, sidecar, looked_up, step_outputs,
      snapshots.arrival = assets.arrival as is_same_file, versions.status = 'approved' as is_approved,
      (select actor from journal where subject = assets.id and type = 'asset.updated' and at > snapshots.taken_at
        order by seq desc limit 1) as editor
    from assets join snapshots on snapshots.asset_id = assets.id
    join versions on versions.asset_id = assets.id and versions.arrival = snapshots.arrival
    where ${inRange} and proposed_revision is not null`.execute(db);

  for (const row of rows) {
    const live = approvedContentOf(row);
    const proposed = {
      edits: row.edits,
      supplied: row.supplied,
      tagEdits: row.tagEdits,
      placement: row.placement,
      name: row.name,
    };
    if (row.isSameFile && isDeepStrictEqual(live, proposed)) {
      // It is only being reprocessed, or is reviewed again as it is.
      if (row.isApproved)
        await sql`update assets set proposed_revision = null, proposed_by = null where id = ${row.id}`.execute(
          db,
        );
      continue;
    }
    await sql`update revisions set number = 2 where asset_id = ${row.id}`.execute(db);
    await sql`insert into revisions select assets.id, 1, versions.arrival, ${live.name}, folder, ${live.supplied},
      sidecar_sha256, received_by, 1, ${live.edits}, ${live.tagEdits}, ${live.placement}, allowed_folders, received_by, batch_id, received_at
      from assets join snapshots on snapshots.asset_id = assets.id
      join versions on versions.asset_id = assets.id and versions.arrival = snapshots.arrival
      where assets.id = ${row.id}`.execute(db);
    const author = row.isSameFile ? row.editor : null;
    await sql`update assets set revisions = 2, proposed_revision = 2, proposed_by = coalesce(${author}, proposed_by)
      where id = ${row.id}`.execute(db);
  }
}

function approvedContentOf(
  row: Pending,
): Pick<Pending, 'edits' | 'supplied' | 'tagEdits' | 'placement' | 'name'> {
  const valueIn = (fields: Fields, field: string): unknown =>
    Object.entries(fields).findLast(([name]) => name.toLowerCase() === field.toLowerCase())?.[1];
  const isApproved = (field: string, value: unknown): boolean =>
    isDeepStrictEqual(value ?? null, valueIn(row.metadata, field) ?? null);
  const edits = Object.fromEntries(
    Object.entries(row.edits).filter(([field, value]) => isApproved(field, value)),
  );
  const supplied = { ...row.supplied };

  const unedited = Object.assign(
    {},
    row.derived,
    row.ruled,
    row.carried,
    row.embedded,
    row.sidecar,
    row.lookedUp,
    supplied,
    ...row.stepOutputs.map(({ metadata }) => metadata),
  ) as Fields;
  for (const field of new Set([
    ...Object.keys(row.edits),
    ...Object.keys(unedited),
    ...Object.keys(row.metadata),
  ])) {
    const isEdited = valueIn(row.edits, field) !== undefined;
    const isKept =
      valueIn(edits, field) !== undefined || isApproved(field, valueIn(unedited, field));
    // The file, the model and the business rules give these fields again.
    const isDerived =
      !isEdited &&
      !(field in supplied) &&
      (PROPERTIES.has(field) || field === 'altText' || field in row.ruled);
    if (isKept || isDerived) continue;
    (isEdited || !row.isSameFile ? edits : supplied)[field] = valueIn(row.metadata, field) ?? null;
  }

  const added = row.tags.filter(({ source }) => source === 'person').map(({ label }) => label);
  const removed = (row.tagEdits?.removed ?? []).filter(
    (label) => !row.tags.some((tag) => tag.label === label),
  );
  const at = row.livePath.lastIndexOf('/');
  const livePlace = { folder: row.livePath.slice(0, at) || '/', name: row.livePath.slice(at + 1) };
  return {
    edits,
    supplied,
    tagEdits: added.length + removed.length > 0 ? { added, removed } : null,
    placement:
      row.placement && (row.placement.folder === livePlace.folder ? row.placement : livePlace),
    name: row.liveName,
  };
}
