import { basename, dirname } from 'node:path/posix';
import { isDeepStrictEqual } from 'node:util';
import { sql, type RawBuilder } from 'kysely';
import type { Db } from '../../catalog.ts';

// Format 2 wrote a proposed change over the approved one, and kept only the outcome of the approved one, in
// the snapshot. This finds a revision that gives that outcome. Like `addRevisions`, it uses none of the
// product's types or logic.

type Fields = Record<string, unknown>;

interface Content {
  name: string;
  supplied: Fields;
  edits: Fields;
  tagEdits: { added: string[]; removed: string[] } | null;
  placement: { folder: string; name: string } | null;
}

interface StepOutput {
  step: string;
  metadata: Fields;
  tags: { label: string }[];
}

/** An asset with a proposal, the version that is live, and the snapshot. */
interface Row extends Content, Record<Layer, Fields> {
  id: string;
  path: string;
  tagging: { description?: string } | null;
  stepOutputs: StepOutput[];
  isSameFile: boolean | 0 | 1;
  isApproved: boolean | 0 | 1;
  editor: string | null;
  livePath: string;
  liveName: string;
  metadata: Fields;
  tags: { label: string; source: string }[];
  basis: Fields;
}

type Layer = 'derived' | 'ruled' | 'carried' | 'embedded' | 'sidecar' | 'lookedUp';

export async function recoverLiveRevisions(db: Db, inRange: RawBuilder<unknown>): Promise<void> {
  // A proposal is the work of the last editor who could not approve it, if there was one.
  const editor = sql`select actor from journal left join users on users.name = actor
    where subject = assets.id and type = 'asset.updated' and at > snapshots.taken_at
    order by case when role = 'contributor' then 0 else 1 end, journal.seq desc limit 1`;
  const { rows } = await sql<Row>`
    select assets.id, assets.path, edits, tag_edits, placement, (${editor}) as editor,
      versions.name, supplied, derived, ruled, carried, embedded, sidecar, looked_up, tagging, step_outputs,
      snapshots.arrival = assets.arrival as is_same_file, versions.status = 'approved' as is_approved,
      snapshots.path as live_path, snapshots.name as live_name, snapshots.metadata, snapshots.tags, basis
    from assets join snapshots on snapshots.asset_id = assets.id
    join versions on versions.asset_id = assets.id and versions.arrival = snapshots.arrival
    where ${inRange} and proposed_revision is not null`.execute(db);
  for (const row of rows) for (const statement of statementsFor(row)) await statement.execute(db);
}

function statementsFor(row: Row): RawBuilder<unknown>[] {
  const { id, name, supplied, edits, tagEdits, placement } = row;
  const stepOutputs = approvedOutputsOf(row);
  const live: Content = {
    name: row.liveName,
    ...approvedFieldsOf({ ...row, stepOutputs }),
    tagEdits: approvedTagEditsOf(row),
    placement: approvedPlacementOf(row),
  };
  const statements = isDeepStrictEqual(stepOutputs, row.stepOutputs)
    ? []
    : [sql`update snapshots set basis = ${{ ...row.basis, stepOutputs }} where asset_id = ${id}`];

  if (row.isSameFile && isDeepStrictEqual(live, { name, supplied, edits, tagEdits, placement })) {
    // It is only being reprocessed, or is reviewed again as it is.
    const settle = sql`update assets set proposed_revision = null, proposed_by = null where id = ${id}`;
    return row.isApproved ? [...statements, settle] : statements;
  }
  const isCancelled = sql`versions.asset_id = ${id} and status = 'approved' and run_state = 'closed' and error is null
    and arrival = (select arrival from assets where id = ${id} and deleted_at is null and retired_at is null)`;
  return [
    ...statements,
    sql`update revisions set number = 2 where asset_id = ${id}`,
    sql`insert into revisions select assets.id, 1, versions.arrival, ${live.name}, folder, ${live.supplied},
      sidecar_sha256, received_by, 1, ${live.edits}, ${live.tagEdits}, ${live.placement}, allowed_folders,
      received_by, batch_id, received_at
      from assets join snapshots on snapshots.asset_id = assets.id
      join versions on versions.asset_id = assets.id and versions.arrival = snapshots.arrival
      where assets.id = ${id}`,
    sql`update assets set revisions = 2, proposed_revision = 2,
      proposed_by = coalesce(${row.isSameFile ? row.editor : null}, proposed_by) where id = ${id}`,
    // Cancelling just after an approver's edit left it looking approved. The asset's status follows when its dates are next looked at.
    sql`update snapshots set changes_at = taken_at where asset_id = ${id} and exists (select 1 from versions where ${isCancelled})`,
    sql`update versions set status = 'cancelled' where ${isCancelled}`,
  ];
}

/** Names of fields match whatever their case. */
function valueIn(fields: Fields, field: string): unknown {
  return Object.entries(fields).findLast(
    ([name]) => name.toLowerCase() === field.toLowerCase(),
  )?.[1];
}

function isLive({ metadata }: Row, field: string, value: unknown): boolean {
  return isDeepStrictEqual(value ?? null, valueIn(metadata, field) ?? null);
}

function livePartOf(row: Row, fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter((entry) => isLive(row, ...entry)));
}

/** Custom steps may have answered anew for the proposal, and may have rejected it. */
function approvedOutputsOf(row: Row): StepOutput[] {
  return row.stepOutputs.map(({ step, metadata, tags }) => ({
    step,
    metadata: livePartOf(row, metadata),
    tags: tags.filter(({ label }) => row.tags.some((tag) => tag.label === label)),
  }));
}

function approvedFieldsOf(row: Row): Pick<Content, 'edits' | 'supplied'> {
  const [edits, supplied] = [livePartOf(row, row.edits), { ...row.supplied }];
  const stated = [row.carried, row.embedded, row.sidecar, row.lookedUp, supplied]
    .concat(row.stepOutputs.map(({ metadata }) => metadata))
    .reduce((all, layer) => ({ ...all, ...layer }));
  const licenseEnd = valueIn(row.metadata, 'licenseEndDate');
  const derived = {
    altText: row.tagging?.description,
    ...row.derived,
    ...row.ruled,
    ...(licenseEnd !== undefined && { expiresAt: licenseEnd }),
  };
  const unedited = { ...derived, ...stated };

  for (const field of Object.keys({ ...row.edits, ...unedited, ...row.metadata })) {
    if (valueIn(edits, field) !== undefined || isLive(row, field, valueIn(unedited, field)))
      continue;
    const isEdited = valueIn(row.edits, field) !== undefined;
    // The file, the model and the business rules give these fields again.
    if (!isEdited && valueIn(stated, field) === undefined && valueIn(derived, field) !== undefined)
      continue;
    (isEdited || !row.isSameFile ? edits : supplied)[field] = valueIn(row.metadata, field) ?? null;
  }
  return { edits, supplied };
}

function approvedTagEditsOf({ tags, tagEdits }: Row): Content['tagEdits'] {
  const added = tags.filter(({ source }) => source === 'person').map(({ label }) => label);
  const removed = (tagEdits?.removed ?? []).filter(
    (label) => !tags.some((tag) => tag.label === label),
  );
  return added.length + removed.length > 0 ? { added, removed } : null;
}

/** If the proposal has been moved, the approved place is known only from the path. */
function approvedPlacementOf({ path, livePath, placement }: Row): Content['placement'] {
  if (placement === null || path === livePath) return placement;
  return { folder: dirname(livePath), name: basename(livePath) };
}
