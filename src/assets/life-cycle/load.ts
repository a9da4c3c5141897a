import { sql } from 'kysely';
import type { Tx, Db } from '../../storage/catalog/catalog.ts';
import type {
  Asset,
  Revision,
  VersionKey,
  Version,
  Decision,
  Hold,
} from '../../storage/catalog/tables.ts';
import { stoppedSources } from '../checks/spot-checks.ts';
import { lockAssets } from '../records/records.ts';
import { liveRenditionsOf } from '../release/live-renditions.ts';
import type { AssetState } from '../records/state.ts';

/** Locks assets, and loads all that a transition needs. `more` numbers further revisions to load, with their versions. */
export async function lockStates(
  tx: Tx,
  ids: string[],
  more: number[] = [],
): Promise<AssetState[]> {
  return readStates(tx.db, await lockAssets(tx, ids), more);
}

/** The same with no lock, for a transition that will not be committed. */
export async function readStates(
  db: Db,
  assets: Asset[],
  more: number[] = [],
): Promise<AssetState[]> {
  const ids = assets.map(({ id }) => id);
  if (assets.length === 0) return [];
  const numbers = [
    ...more,
    ...assets.flatMap(({ liveRevision, proposedRevision }) =>
      [liveRevision ?? [], proposedRevision ?? []].flat(),
    ),
  ];
  const revisions = await db
    .selectFrom('revisions')
    .selectAll()
    .where('assetId', 'in', ids)
    .where('number', 'in', [...new Set(numbers)])
    .execute();
  const stopped = await stoppedSources(db);
  return (await statesOf(db, assets, revisions)).map((it) => ({ ...it, stoppedSources: stopped }));
}

export async function withPublications(db: Db, states: AssetState[]): Promise<AssetState[]> {
  const ids = states.map(({ asset }) => asset.id);
  const publicationsOf = byAsset(
    await ifAny(ids, () =>
      db.selectFrom('publications').selectAll().where('assetId', 'in', ids).execute(),
    ),
  );
  return states.map((state) => ({ ...state, publications: publicationsOf(state.asset) }));
}

export async function lockState(tx: Tx, id: string): Promise<AssetState | undefined> {
  return (await lockStates(tx, [id]))[0];
}

/** The states of assets, with a fixed number of queries. Views need no revisions. */
export async function statesOf(
  db: Db,
  assets: Asset[],
  revisions: Revision[] = [],
): Promise<AssetState[]> {
  const ids = assets.map(({ id }) => id);
  const liveIds = assets.flatMap(({ id, liveRevision }) => (liveRevision === null ? [] : id));
  const heldIds = assets.flatMap(({ id, heldAt }) => (heldAt ? id : []));
  const snapshots = await ifAny(liveIds, () =>
    db.selectFrom('snapshots').selectAll().where('assetId', 'in', liveIds).execute(),
  );
  const liveRenditions = await ifAny(liveIds, () => liveRenditionsOf(db, liveIds));
  const versions = await versionsOf(db, ids, [...snapshots, ...revisions]);
  const arrivals = [...new Set(versions.map(({ arrival }) => arrival))];
  const steps = await db
    .selectFrom('steps')
    .selectAll()
    .where('assetId', 'in', ids)
    .where('arrival', 'in', arrivals)
    .execute();
  const renditions = await db
    .selectFrom('renditions')
    .selectAll()
    .where('assetId', 'in', ids)
    .where('arrival', 'in', arrivals)
    .orderBy('name')
    .execute();
  const files = [...new Set(versions.flatMap(({ sha256 }) => sha256 ?? []))];
  const withdrawn = await ifAny(files, () =>
    db
      .selectFrom('withdrawnFiles')
      .selectAll()
      .where('sha256', 'in', files)
      .orderBy('withdrawnAt')
      .execute(),
  );
  const holds = await ifAny(heldIds, () => holdsOn(db, heldIds));

  const of = {
    versions: byAsset(versions),
    steps: byAsset(steps),
    revisions: byAsset(revisions),
    decisions: byAsset(await decisionsOf(db, ids)),
    snapshots: byAsset(snapshots),
    renditions: byAsset(renditions),
    liveRenditions: byAsset(liveRenditions),
  };
  return assets.map((asset) => ({
    asset,
    records: of.versions(asset).map((version) => ({
      asset,
      version,
      steps: of.steps(asset).filter(({ arrival }) => arrival === version.arrival),
    })),
    revisions: of.revisions(asset),
    decisions: of.decisions(asset),
    snapshot: of.snapshots(asset)[0],
    renditions: of.renditions(asset),
    liveRenditions: of.liveRenditions(asset),
    holds: holds.filter(({ heldAssetId }) => heldAssetId === asset.id),
    withdrawnFiles: withdrawn.filter((file) =>
      of.versions(asset).some(({ sha256 }) => sha256 === file.sha256),
    ),
    publications: [],
    stoppedSources: [],
    takenPaths: [],
  }));
}

/** The state of an asset whose row has just been added. */
export function emptyState(asset: Asset): AssetState {
  const none = { records: [], revisions: [], decisions: [], renditions: [], liveRenditions: [] };
  return {
    asset,
    snapshot: undefined,
    ...none,
    holds: [],
    withdrawnFiles: [],
    publications: [],
    stoppedSources: [],
    takenPaths: [],
  };
}

function ifAny<Row>(keys: string[], query: () => Promise<Row[]>): Promise<Row[]> {
  return keys.length > 0 ? query() : Promise.resolve([]);
}

function byAsset<Row extends { assetId: string }>(rows: Row[]): (asset: Asset) => Row[] {
  const groups = new Map<string, Row[]>();
  for (const row of rows) groups.set(row.assetId, [...(groups.get(row.assetId) ?? []), row]);
  return ({ id }) => groups.get(id) ?? [];
}

/** The versions from the one before the newest on, and those that `more` names. */
function versionsOf(db: Db, ids: string[], more: VersionKey[]): Promise<Version[]> {
  const earliest = sql<number>`coalesce((
    select max(arrival) from versions as earlier
    where earlier.asset_id = assets.id and earlier.arrival < assets.arrival and earlier.type is not null
  ), assets.arrival)`;
  const arrivals = [0, ...new Set(more.map(({ arrival }) => arrival))];
  return db
    .selectFrom('assets')
    .innerJoin('versions', 'versions.assetId', 'assets.id')
    .selectAll('versions')
    .where('assets.id', 'in', ids)
    .where((eb) => eb('versions.arrival', 'in', arrivals).or('versions.arrival', '>=', earliest))
    .orderBy('versions.arrival')
    .execute();
}

/** A feed can have a rule approve an asset every day, so those approvals are loaded only while they count. */
function decisionsOf(db: Db, ids: string[]): Promise<Decision[]> {
  const current = sql<number>`(select review from versions
    where versions.asset_id = decisions.asset_id and versions.arrival = decisions.arrival)`;
  return db
    .selectFrom('decisions')
    .selectAll()
    .where('assetId', 'in', ids)
    .where((eb) => eb('route', '!=', 'rule').or('review', '=', current))
    .orderBy('seq')
    .execute();
}

function holdsOn(db: Db, ids: string[]): Promise<(Hold & { heldAssetId: string })[]> {
  return db
    .selectFrom('heldAssets')
    .innerJoin('holds', 'holds.id', 'heldAssets.holdId')
    .selectAll('holds')
    .select('heldAssets.assetId as heldAssetId')
    .where('heldAssets.assetId', 'in', ids)
    .orderBy('holds.id')
    .execute();
}
