import type { Db } from '../../storage/catalog/catalog.ts';
import type {
  Asset,
  Decision,
  Publication,
  Rendition,
  Snapshot,
  Step,
  Version,
  VersionKey,
} from '../../storage/catalog/tables.ts';
import { ADMIN, hasRole, mayChange, visibilityOf, type Caller } from '../access/caller.ts';
import { noSuchAsset } from '../access/visibility.ts';
import { findWithdrawals, type Withdrawal } from '../approval/withdrawals.ts';
import { nearDuplicateOf } from '../duplicates/duplicates.ts';
import { holdsOn, type HoldOnAsset } from '../holds/holds.ts';
import { mayLift } from '../holds/place-and-lift.ts';
import type { VersionRecord } from '../records/records.ts';
import { liveRenditionsOf, type LiveRendition } from '../release/live-renditions.ts';
import type { Services } from '../services.ts';
import type { AssetView } from './asset-schema.ts';
import { fullView } from './full-view.ts';
import { releasedView } from './released-view.ts';
import { decisionsOpenTo } from './review-view.ts';

type Source = Pick<Services, 'catalog' | 'settings' | 'config'> & {
  /** A server has this, and so has whatever answers a viewer. */
  publicFiles?: { asTheyLeave(views: AssetView[]): Promise<AssetView[]> };
};

/** What the catalog holds about some assets, besides their own rows. */
interface Rows {
  /** The newest first. */
  versions: (Version & { nearDuplicateOf?: string | null })[];
  steps: Step[];
  renditions: Rendition[];
  liveRenditions: LiveRendition[];
  decisions: Decision[];
  holds: HoldOnAsset[];
  withdrawals: Map<string, Withdrawal>;
  publications: Publication[];
  snapshots: Snapshot[];
  visibleOriginals: string[];
}

/** Assets as the caller may see them, in the order given, with a fixed number of queries. */
export async function describeAssets(
  source: Source,
  assets: Asset[],
  caller = ADMIN,
): Promise<AssetView[]> {
  if (assets.length === 0) return [];
  const rows = await findRows(source.catalog.db, assets, caller);
  const views = viewsOf(source, assets, rows, caller);

  // Whoever sees only what is approved gets a file without its position, and is told of that file.
  const released = views.filter(({ id }) => {
    const asset = assets.find((each) => each.id === id);
    const snapshot = rows.snapshots.find(({ assetId }) => assetId === id);
    return asset && visibilityOf(caller, asset, snapshot) === 'released';
  });
  const leaving = (await source.publicFiles?.asTheyLeave(released)) ?? [];
  return views.map((view) => leaving[released.indexOf(view)] ?? view);
}

/** Describes assets that were just created. They have no other rows yet, so no query is needed. */
export function describeNew(source: Source, records: VersionRecord[], caller = ADMIN): AssetView[] {
  const none = {
    renditions: [],
    liveRenditions: [],
    decisions: [],
    holds: [],
    withdrawals: new Map(),
    publications: [],
    snapshots: [],
    visibleOriginals: [],
  };
  return records.flatMap(({ asset, version, steps }) =>
    viewsOf(source, [asset], { ...none, versions: [version], steps }, caller),
  );
}

async function findRows(db: Db, assets: Asset[], caller: Caller): Promise<Rows> {
  const ids = assets.map(({ id }) => id);
  const versions = await db
    .selectFrom('versions as own')
    .innerJoin('assets', 'assets.id', 'own.assetId')
    .leftJoin('snapshots', 'snapshots.assetId', 'assets.id')
    .selectAll('own')
    .select(nearDuplicateOf(db, caller).as('nearDuplicateOf'))
    .where('own.assetId', 'in', ids)
    .where((eb) =>
      eb('own.arrival', '>=', eb.ref('assets.arrival')).or(
        'own.arrival',
        '=',
        eb.ref('snapshots.arrival'),
      ),
    )
    .orderBy('own.arrival', 'desc')
    .execute();
  const [steps, renditions, decisions, publications, snapshots] = await Promise.all([
    db.selectFrom('steps').selectAll().where('assetId', 'in', ids).execute(),
    db.selectFrom('renditions').selectAll().where('assetId', 'in', ids).orderBy('name').execute(),
    db.selectFrom('decisions').selectAll().where('assetId', 'in', ids).orderBy('seq').execute(),
    db.selectFrom('publications').selectAll().where('assetId', 'in', ids).execute(),
    db.selectFrom('snapshots').selectAll().where('assetId', 'in', ids).execute(),
  ]);

  const visibleOriginals = await visibleAmong(
    db,
    caller,
    versions.flatMap(({ duplicateOf }) => duplicateOf ?? []),
  );
  const liveRenditions = hasRole(caller, 'approver') ? [] : await liveRenditionsOf(db, ids);
  const holds = assets.some(({ heldAt }) => heldAt) ? await holdsOn(db, ids) : [];
  const newest = versions.filter(({ assetId, arrival }) =>
    assets.some((asset) => asset.id === assetId && asset.arrival === arrival),
  );
  return {
    withdrawals: await findWithdrawals(db, newest),
    versions,
    steps,
    renditions,
    liveRenditions,
    decisions,
    holds,
    publications,
    snapshots,
    visibleOriginals,
  };
}

function viewsOf(source: Source, assets: Asset[], rows: Rows, caller: Caller): AssetView[] {
  const { versions, steps, renditions, decisions, publications, snapshots, visibleOriginals } =
    rows;
  return assets.flatMap((asset): AssetView | [] => {
    const snapshot = snapshots.find(({ assetId }) => assetId === asset.id);
    const visibility = visibilityOf(caller, asset, snapshot);
    const only = visibility === 'released' ? snapshot : undefined;
    const own = versions.filter(({ assetId }) => assetId === asset.id);
    const version = own.find(({ number, arrival }) =>
      only ? arrival === only.arrival : number !== null,
    );
    if (!version || !visibility) return [];

    const isOfVersion = ({ assetId, arrival }: VersionKey): boolean =>
      assetId === asset.id && arrival === version.arrival;
    const isOfAsset = ({ assetId }: { assetId: string }): boolean => assetId === asset.id;
    const ofReview = decisions
      .filter(isOfVersion)
      .filter(({ review }) => review === version.review);
    const holds = rows.holds.filter(({ heldAssetId }) => heldAssetId === asset.id);
    const view = only
      ? releasedView(asset, only, version)
      : fullView(
          asset,
          source,
          {
            version,
            snapshot,
            candidate: own.find(({ number }) => number === null),
            publications: publications.filter(isOfAsset),
            steps: steps.filter(isOfVersion),
            decisions: ofReview,
            withdrawal: rows.withdrawals.get(asset.id),
            holds,
          },
          caller,
        );
    return {
      ...view,
      renditions: only ? rows.liveRenditions.filter(isOfAsset) : renditions.filter(isOfVersion),
      duplicateOf: visibleOriginals.find((id) => id === view.duplicateOf) ?? null,
      may: {
        edit: mayChange(caller, asset, visibility),
        decide: hasRole(caller, 'approver'),
        ...decisionsOpenTo(
          caller,
          { asset, version, decisions: ofReview },
          source.config.access.selfApproval,
        ),
        resubmit: !only && version.status === 'rejected',
        retry:
          caller.role === 'admin' ||
          (hasRole(caller, 'contributor') && asset.uploadedBy === caller.name),
        liftHold: holds.some((hold) => mayLift(caller, hold)),
        share: hasRole(caller, 'contributor') && view.live?.isReleased === true,
        operate: caller.role === 'admin',
      },
    };
  });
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
  const views = new Map(
    (await describeAssets(source, assets, caller)).map((view) => [view.id, view]),
  );
  return ids.flatMap((id) => views.get(id) ?? []);
}

export async function describeById(source: Source, id: string, caller = ADMIN): Promise<AssetView> {
  const [view] = await describeByIds(source, [id], caller);
  if (!view) throw noSuchAsset(id);
  return view;
}
