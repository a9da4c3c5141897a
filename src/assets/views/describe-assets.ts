import { sql } from 'kysely';
import type { Metadata } from '../../platform/metadata.ts';
import { now, type Db } from '../../storage/catalog/catalog.ts';
import type { Asset } from '../../storage/catalog/tables.ts';
import { ADMIN, visibilityOf, type Caller } from '../access/caller.ts';
import { noSuchAsset } from '../access/visibility.ts';
import { nearDuplicateOf } from '../duplicates/duplicates.ts';
import { galleryKeysOf } from '../galleries/membership.ts';
import { availability } from '../release/availability.ts';
import { statesOf } from '../life-cycle/load.ts';
import { recordAt, type AssetState } from '../records/state.ts';
import type { Services } from '../services.ts';
import type { AssetView } from './asset-schema.ts';
import { fullView } from './full-view.ts';
import { releasedView } from './released-view.ts';
import { progressOf, proposalView, permissionsView } from './review-view.ts';

type Source = Pick<Services, 'catalog' | 'settings' | 'config'> & {
  /** A server has this, and so has whatever answers a viewer. */
  publicFiles?: { asTheyLeave(views: AssetView[]): Promise<AssetView[]> };
};

/** What an asset's view shows beyond its state. */
interface Copies {
  duplicateOf: string | null;
  nearDuplicateOf: string | null;
}

/**
 * Assets as the caller may see them, in the order given. That takes several queries, so an asset that changes
 * meanwhile is read again, or its view would show half of the change.
 */
export async function describeAssets(
  source: Source,
  assets: Asset[],
  caller = ADMIN,
): Promise<AssetView[]> {
  if (assets.length === 0) return [];
  const ids = assets.map(({ id }) => id);
  const views = await readViews(source, assets, caller);
  const rows = await source.catalog.db
    .selectFrom('assets')
    .select(['id', 'updatedAt'])
    .where('id', 'in', ids)
    .execute();
  const times = new Map(rows.map(({ id, updatedAt }) => [id, updatedAt]));
  const changed = assets.flatMap(({ id, updatedAt }) => (times.get(id) === updatedAt ? [] : id));
  if (changed.length === 0) return views;

  const again = await describeByIds(source, changed, caller);
  return inOrderOf(ids, [...views.filter(({ id }) => !changed.includes(id)), ...again]);
}

function inOrderOf(ids: string[], views: AssetView[]): AssetView[] {
  const byId = new Map(views.map((view) => [view.id, view]));
  return ids.flatMap((id) => byId.get(id) ?? []);
}

/** It takes a fixed number of queries, however many assets there are. */
async function readViews(source: Source, assets: Asset[], caller: Caller): Promise<AssetView[]> {
  const { db } = source.catalog;
  const ids = assets.map(({ id }) => id);
  const [states, publications, copies] = await Promise.all([
    statesOf(db, assets),
    db.selectFrom('publications').selectAll().where('assetId', 'in', ids).execute(),
    copiesOf(db, ids, caller),
  ]);
  const views = states.flatMap((state) => {
    const { id } = state.asset;
    const own = publications.filter(({ assetId }) => assetId === id);
    return viewOf(source, { ...state, publications: own }, caller, copies.get(id)) ?? [];
  });

  // Whoever sees only what is approved gets a file without its position, and is told of that file.
  const released = views.filter(({ id }) =>
    states.some(
      ({ asset, snapshot }) =>
        asset.id === id && visibilityOf(caller, asset, snapshot) === 'released',
    ),
  );
  const leaving = (await source.publicFiles?.asTheyLeave(released)) ?? [];
  return views.map((view) => leaving[released.indexOf(view)] ?? view);
}

/** Describes assets that were just created. They have no other rows yet, so no query is needed. */
export function describeNew(source: Source, states: AssetState[], caller = ADMIN): AssetView[] {
  return states.flatMap((state) => viewOf(source, state, caller) ?? []);
}

function viewOf(
  source: Source,
  state: AssetState,
  caller: Caller,
  copies?: Copies,
): AssetView | undefined {
  const { asset, snapshot } = state;
  const asking = { ...state, config: source.config, caller, now: now() };
  const visibility = visibilityOf(caller, asset, snapshot, asking.now);
  const live = recordAt(state, snapshot?.arrival);
  // Between two of the queries, the asset may have been purged or have gone back to an earlier version.
  if (!visibility || !recordAt(state, asset.arrival)) return undefined;
  const view =
    visibility === 'released' && snapshot && live
      ? releasedView(state, snapshot, live.version)
      : { ...fullView(state, source, caller), ...copies };
  const seesProposal = visibility === 'whole' || asset.proposedBy === caller.name;
  return {
    ...view,
    availability: availability(state, asking.now),
    galleries: galleryKeysOf(source.config, view.metadata as Metadata),
    progress: seesProposal ? progressOf(state) : undefined,
    proposal: seesProposal ? proposalView(state) : null,
    ...permissionsView(asking, visibility),
  };
}

async function copiesOf(db: Db, ids: string[], caller: Caller): Promise<Map<string, Copies>> {
  const rows = await db
    .selectFrom('versions as own')
    .select(['own.assetId', 'own.duplicateOf', nearDuplicateOf(db, caller).as('nearDuplicateOf')])
    .where('own.assetId', 'in', ids)
    .where('own.arrival', '=', sql<number>`(select arrival from assets where id = own.asset_id)`)
    .execute();
  const visible = await visibleAmong(
    db,
    caller,
    rows.flatMap(({ duplicateOf }) => duplicateOf ?? []),
  );
  return new Map(
    rows.map(({ assetId, ...row }) => [
      assetId,
      { ...row, duplicateOf: visible.find((id) => id === row.duplicateOf) ?? null },
    ]),
  );
}

/** A duplicate flag must not reveal an asset that the caller could not otherwise see. */
async function visibleAmong(db: Db, caller: Caller, ids: string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const assets = await db.selectFrom('assets').selectAll().where('id', 'in', ids).execute();
  const snapshots = await db
    .selectFrom('snapshots')
    .selectAll()
    .where('assetId', 'in', ids)
    .execute();
  const isVisible = (asset: Asset): unknown =>
    visibilityOf(
      caller,
      asset,
      snapshots.find(({ assetId }) => assetId === asset.id),
    );
  return assets.filter(isVisible).map(({ id }) => id);
}

export async function describeByIds(
  source: Source,
  ids: string[],
  caller = ADMIN,
): Promise<AssetView[]> {
  const { db } = source.catalog;
  const assets = await db.selectFrom('assets').selectAll().where('id', 'in', ids).execute();
  return inOrderOf(ids, await describeAssets(source, assets, caller));
}

export async function describeById(source: Source, id: string, caller = ADMIN): Promise<AssetView> {
  const [view] = await describeByIds(source, [id], caller);
  if (!view) throw noSuchAsset(id);
  return view;
}
