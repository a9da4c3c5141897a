import { addToBatch, addAsset } from '../../assets/intake/receive.ts';
import { commit } from '../../assets/life-cycle/commit.ts';
import type { Rules } from '../../assets/life-cycle/draft.ts';
import { beforeChange } from '../../assets/life-cycle/events/undo.ts';
import { lockStates } from '../../assets/life-cycle/load.ts';
import { incomingOf, newestOf, pick, type AssetState } from '../../assets/records/state.ts';
import type { AssetEvent } from '../../assets/life-cycle/transition.ts';
import { hostOf } from '../../processing/fetching/locations.ts';
import { bulkAllowance } from '../../storage/catalog/bulk.ts';
import type { Db, Tx } from '../../storage/catalog/catalog.ts';
import { RUN_HAS_STEPS_LEFT } from '../../storage/catalog/conditions.ts';
import { senderName } from '../../storage/catalog/feed-of.ts';
import { PRIORITY } from '../../storage/catalog/outbox.ts';
import type { ImportRow } from '../../storage/catalog/tables.ts';
import type { Services } from '../services.ts';
import { changesFrom, type Change } from './changes.ts';
import { feedNamed, finishImport, updateImport } from './imports.ts';
import type { Plan } from './planning/plan.ts';
import { recordKeyOf } from './planning/several-urls.ts';

export interface InFlight {
  /**
   * The URL that the asset is downloading, or is about to. It is null while the asset waits to
   * retry, so that the asset does not count against its host's download limit.
   */
  url: string | null;
  error: string | null;
}

/** The assets of an import that still have steps to run. */
export async function inFlight(db: Db, importId: string): Promise<InFlight[]> {
  const rows = await db
    .selectFrom('versions')
    .leftJoin('steps', (join) =>
      join
        .onRef('steps.assetId', '=', 'versions.assetId')
        .onRef('steps.arrival', '=', 'versions.arrival')
        .on('steps.name', '=', 'fetch'),
    )
    .select(['url', 'steps.state', 'steps.error'])
    .where('priority', 'in', Object.values(PRIORITY))
    .where(RUN_HAS_STEPS_LEFT)
    .where('batchId', '=', importId)
    .execute();
  return rows.map(({ url, state, error }) => ({
    url: state === 'running' || (state === 'pending' && error === null) ? url : null,
    error,
  }));
}

/**
 * Applies the next changes, until the limits on assets in the pipeline or on the transaction are reached,
 * and advances the cursor. Returns false if it has to wait for assets in progress.
 */
export async function applyNext(
  outer: Tx,
  services: Services,
  row: ImportRow,
  plan: Plan,
): Promise<boolean> {
  const tx = { ...outer, actor: senderName(row.feed) };
  const busy = (await inFlight(tx.db, row.id)).map(({ url }) => url);
  if (row.cursor === plan.changes) {
    if (busy.length === 0) await finishImport(outer, row, 'done');
    return busy.length === 0;
  }

  const { bulkWindow } = services.config;
  const { downloadsPerHost } = feedNamed(services.config, row.feed);
  const hasRoomFor = (change: Change): boolean => {
    if (change.kind === 'retired') return true;
    const fromHost = busy.filter(
      (url) => url && change.kind !== 'updated' && hostOf(url) === hostOf(change.url),
    );
    return busy.length < bulkWindow && fromHost.length < downloadsPerHost;
  };

  const counts = { ...row.counts };
  const hasTime = bulkAllowance();
  let { cursor } = row;
  for (let isFull = false; !isFull && cursor < plan.changes && hasTime(cursor - row.cursor);) {
    const changes = await changesFrom(tx.db, row.id, plan.id, cursor);
    const known = await lockKnown(tx, row.feed, changes);
    const items: Item[] = [];
    for (const change of changes) {
      isFull = !hasRoomFor(change);
      if (isFull) break;
      cursor++;
      const state = known.get(change.key);
      const after = await applyChange(tx, services, row, change, state);
      if (after || change.kind !== 'retired') counts[after ? change.kind : 'unchanged']++;
      if (!after) continue;
      const { version } = incomingOf(after) ?? newestOf(after);
      if (version.runState === 'working') busy.push(version.sha256 === null ? version.url : null);
      items.push({ change, before: state, after });
    }
    await recordItems(tx, row, plan, items);
  }
  if (cursor === row.cursor) return false;
  await updateImport(tx, row, { cursor, counts });
  return true;
}

/** The assets that these changes are about, by their keys. The import's lock keeps others from adding one. */
async function lockKnown(
  tx: Tx,
  feed: string,
  changes: Change[],
): Promise<Map<string | null, AssetState>> {
  const keys = changes.map(({ key }) => key);
  const assets = await tx.db
    .selectFrom('assets')
    .select('id')
    .where('space', '=', feed)
    .where('externalId', 'in', keys)
    .execute();
  const states = await lockStates(
    tx,
    assets.map(({ id }) => id),
  );
  return new Map(states.map((state) => [state.asset.externalId, state]));
}

/** The plan may be days old, so this looks again at what people have done since. Returns nothing if it changes nothing. */
async function applyChange(
  tx: Tx,
  rules: Rules,
  row: ImportRow,
  change: Change,
  known: AssetState | undefined,
): Promise<AssetState | undefined> {
  const apply = (state: AssetState, event: AssetEvent): Promise<AssetState> =>
    commit(tx, rules, state, event, { priority: PRIORITY.bulk });
  if (known?.asset.deletedAt) return undefined;
  if (change.kind === 'retired')
    return known && !known.asset.retiredAt
      ? apply(known, { type: 'retire', modifiedAt: change.modifiedAt })
      : undefined;
  if (!known && (await wasPurged(tx.db, row.feed, change.key))) return undefined;

  const { key: externalId, url, sidecarUrl, name, folder, metadata, hashes } = change;
  if (row.options.reapply)
    await tx.db
      .deleteFrom('undoneRecords')
      .where('space', '=', row.feed)
      .where('externalId', 'in', [externalId, recordKeyOf(externalId)])
      .where('hash', '=', hashes.metadataHash)
      .execute();
  let state = known ?? (await addAsset(tx, { space: row.feed, receivedBy: tx.actor }, externalId));
  if (state.asset.retiredAt) state = await apply(state, { type: 'restore' });
  const delivery = { externalId, url, sidecarUrl, name, folder, metadata };
  return apply(state, {
    type: 'receive',
    delivery,
    batchId: row.id,
    isTrusted: true,
    isSameFile: change.kind === 'updated',
    hashes,
  });
}

interface Item {
  change: Change;
  before: AssetState | undefined;
  after: AssetState;
}

/** Notes what the import has done to each asset, for its report and for an undo. */
async function recordItems(tx: Tx, row: ImportRow, plan: Plan, items: Item[]): Promise<void> {
  if (items.length === 0) return;
  const rows = items.map(({ change, before, after }) => ({
    importId: row.id,
    planId: plan.id,
    outcome: change.kind,
    key: change.key,
    ...(change.kind === 'retired'
      ? { file: '', position: '', causeHash: change.causeHash }
      : pick(change, ['file', 'position'])),
    assetId: after.asset.id,
    arrival: after.asset.incoming ?? after.asset.arrival,
    before: before ? beforeChange(before) : null,
  }));
  await tx.db.insertInto('importItems').values(rows).execute();
  const received = items.filter(({ change }) => change.kind !== 'retired');
  if (received.length > 0)
    await addToBatch(
      tx,
      row.id,
      received.map(({ after }) => after.asset),
    );
}

async function wasPurged(db: Db, feed: string, key: string): Promise<boolean> {
  const found = await db
    .selectFrom('tombstones')
    .select('space')
    .where('space', '=', feed)
    .where('externalId', '=', key)
    .execute();
  return found.length > 0;
}
