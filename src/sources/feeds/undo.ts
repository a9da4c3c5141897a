import { sql, type SelectQueryBuilder } from 'kysely';
import { holdIfFilesAre } from '../../assets/holds/holds.ts';
import { commit } from '../../assets/life-cycle/commit.ts';
import type { Rules } from '../../assets/life-cycle/draft.ts';
import { lockStates } from '../../assets/life-cycle/load.ts';
import { proposesNewFile } from '../../assets/life-cycle/revisions.ts';
import type { AssetEvent } from '../../assets/life-cycle/transition.ts';
import { lockAssets, type VersionRecord } from '../../assets/records/records.ts';
import { decisionsOn, newestOf, recordAt, type AssetState } from '../../assets/records/state.ts';
import { markWithdrawn } from '../../assets/release/withdrawn-files.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Db, Tx } from '../../storage/catalog/catalog.ts';
import { senderName } from '../../storage/catalog/feed-of.ts';
import { PRIORITY } from '../../storage/catalog/outbox.ts';
import type { Tables, JobRow, ImportItem, Asset } from '../../storage/catalog/tables.ts';
import { findImport, openImportsOf, requireNoUndo, lockImport, updateImport } from './imports.ts';
import { recordKeyOf } from './planning/several-urls.ts';

const MOST_LISTED = 100;

/** Why an undo leaves an item's asset as it is, or null if it does not. For `importItems` joined to `assets`. */
const REASON_TO_LEAVE = sql<string | null>`case
  when exists (
    select 1 from import_items as later
    where later.asset_id = import_items.asset_id and later.seq > import_items.seq and later.undo_state != 'undone'
  ) then 'A later import has changed it.'
  when assets.arrival > import_items.arrival or assets.incoming > import_items.arrival or exists (
    select 1 from revisions as sent
    where sent.asset_id = assets.id and sent.number in (assets.live_revision, assets.proposed_revision)
      and sent.received_by != ${senderName('')} || assets.space and sent.batch_id not in (
        select batch_id from revisions
        where asset_id = assets.id and (
          created_at <= (select created_at from imports where id = import_items.import_id)
          or number < (select min(number) from revisions where asset_id = assets.id and batch_id = import_items.import_id)
        )
      )
  ) then 'Someone has sent a later version of it.'
  when import_items.before is null and import_items.outcome != 'created'
    and assets.created_at < (select created_at from imports where id = import_items.import_id) and not exists (
    select 1 from versions where asset_id = assets.id and arrival = 1 and batch_id = import_items.import_id and sha256 is null
  ) then 'An earlier release ran this import, and did not record how the asset stood.'
  end`;

/** Far more than any item's `seq`. */
const LAST_POSITION = 2 ** 50;

/** So that each path is free when its asset returns to it, creations go first, and then changes from last to first. */
export const UNDO_ORDER = sql<number>`(case when import_items.before is null then import_items.seq
  else ${sql.lit(LAST_POSITION)} - import_items.seq end)`;

function seqAt(position: number): number {
  return Math.min(position, LAST_POSITION - position);
}

export function itemsToUndo(
  db: Db,
  importId: string,
): SelectQueryBuilder<Tables, 'importItems', object> {
  return db
    .selectFrom('importItems')
    .where('importId', '=', importId)
    .where('undoState', '!=', 'undone');
}

/** Refuses an import that cannot be undone now. A plan that is yet to be applied would not fit the assets afterwards. */
export async function requireUndoable(db: Db, id: string): Promise<void> {
  const { feed, options } = await findImport(db, id);
  if (options.dryRun)
    throw new Refusal('conflict', 'A dry run has changed nothing, so there is nothing to undo.');
  const [open] = await openImportsOf(db, feed);
  if (open)
    throw new Refusal(
      'conflict',
      `Import ${open.id} of this feed is still ${open.state}. Let it finish, or cancel it, first.`,
    );
  await requireNoUndo(db, feed);
}

export async function beginUndo(tx: Tx, importId: string, undoJobId: string): Promise<void> {
  const row = await lockImport(tx, importId);
  await requireUndoable(tx.db, importId);
  await updateImport(tx, row, { undoJobId });
}

export async function assetsLeftByUndo(
  db: Db,
  importId: string,
): Promise<{ count: number; first: JobRow['passedOverAssets'] }> {
  const left = itemsToUndo(db, importId)
    .innerJoin('assets', 'assets.id', 'importItems.assetId')
    .where(REASON_TO_LEAVE, 'is not', null);
  const { count } = await left
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .executeTakeFirstOrThrow();
  const first = left
    .select(['assets.id', 'assets.path', REASON_TO_LEAVE.$notNull().as('reason')])
    .orderBy('importItems.seq');
  return { count, first: await first.limit(MOST_LISTED).execute() };
}

/** Locks the assets at some positions of `UNDO_ORDER`, and returns the function that undoes one item. It refuses one that is to be left. */
export async function prepareUndo(
  tx: Tx,
  rules: Rules,
  positions: number[],
): Promise<(position: number) => Promise<AssetState>> {
  const { db } = tx;
  const ofItems = db
    .selectFrom('importItems')
    .innerJoin('assets', 'assets.id', 'importItems.assetId')
    .where('importItems.seq', 'in', positions.map(seqAt));
  const ids = (await ofItems.select('assets.id').execute()).map(({ id }) => id);
  await lockAssets(tx, ids);
  const items = await ofItems
    .selectAll('importItems')
    .select(REASON_TO_LEAVE.as('reasonToLeave'))
    .execute();
  const revisions = items.flatMap(({ before }) =>
    [before?.live?.revision ?? [], before?.proposed?.revision ?? []].flat(),
  );
  const states = await lockStates(tx, ids, revisions);
  const renames = await db
    .selectFrom('folderRenames')
    .crossJoin('imports')
    .select(['from', 'to'])
    .where('imports.id', '=', items[0]?.importId ?? '')
    .whereRef('at', '>', 'imports.createdAt')
    .orderBy('at')
    .execute();
  // The job of a rename that is under way may already have passed these assets.
  renames.push(...(await db.selectFrom('folderMoves').select(['from', 'to']).execute()));

  return async (position) => {
    const seq = seqAt(position);
    const item = items.find((each) => each.seq === seq);
    const state = states.find(({ asset }) => asset.id === item?.assetId);
    if (!item || !state) throw new Refusal('gone', 'It has been purged.');
    const { importId, reasonToLeave } = item;
    const outcome = reasonToLeave
      ? ({ undoState: 'left', reason: item.reason ?? reasonToLeave } as const)
      : ({ undoState: 'undone' } as const);
    await db.updateTable('importItems').set(outcome).where('seq', '=', seq).execute();
    if (reasonToLeave) throw new Refusal('conflict', reasonToLeave);

    // To give an asset its first file is to create it, although an earlier import had announced it.
    const isFirstFile = item.before?.isUnfetched && newestOf(state).version.sha256 !== null;
    const before = isFirstFile ? null : item.before;
    const event: AssetEvent = before
      ? { type: 'undo', importId, before, renames }
      : { type: 'undoCreation' };
    const after = await commit(tx, rules, state, event, { priority: PRIORITY.bulk });
    if (!before) await rememberRejection(tx, state);
    const undone = undoneRecordOf({ ...item, before }, newestOf(state), after.asset);
    if (undone) await db.insertInto('undoneRecords').values(undone).execute();
    return (
      (await holdIfFilesAre(tx, rules, after.asset.id, filesBroughtBack(state, after))) ?? after
    );
  };
}

/** The asset that takes an undone one's place must not get past a person's rejection of the same file. */
async function rememberRejection(tx: Tx, state: AssetState): Promise<void> {
  const { asset, version } = newestOf(state);
  const rejection = decisionsOn(state, version).findLast(
    ({ decision, route }) => decision === 'reject' && route !== 'rule' && route !== 'step',
  );
  const isOfFile = version.status === 'rejected' && proposesNewFile(state);
  if (!rejection || !isOfFile || version.sha256 === null) return;
  const { approver: by, comment, decidedAt: at } = rejection;
  await markWithdrawn(tx, asset.id, version.sha256, { by, comment, at });
}

/** A hold that was placed while a file was neither the newest nor the live one has passed that asset by. */
function filesBroughtBack(before: AssetState, after: AssetState): string[] {
  const filesOf = (state: AssetState): string[] =>
    [state.asset.arrival, state.snapshot?.arrival].flatMap(
      (arrival) => recordAt(state, arrival)?.version.sha256 ?? [],
    );
  return filesOf(after).filter((file) => !filesOf(before).includes(file));
}

/** What a later import would recognise the same change by. */
function undoneRecordOf(
  { key, before, outcome, causeHash }: ImportItem,
  { asset: changed, version }: VersionRecord,
  restored: Asset,
): Tables['undoneRecords'] | undefined {
  const { space, metadataHash: hash, contentRevision } = changed;
  const record = { space, externalId: key, hash, contentRevision, sha256: null };
  const file = { ...record, change: 'file', externalId: recordKeyOf(key) } as const;
  if (outcome === 'retired') return { ...record, change: 'retirement', hash: causeHash };
  if (
    !before ||
    before.isRetired ||
    changed.incoming !== null ||
    changed.arrival !== restored.arrival
  )
    return { ...file, sha256: changed.incoming === null ? version.sha256 : null };
  if (hash !== restored.metadataHash) return { ...record, change: 'metadata' };
  // The record named another file, which turned out to be the one that the asset had.
  return contentRevision === restored.contentRevision ? undefined : file;
}
