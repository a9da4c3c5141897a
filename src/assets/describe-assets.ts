import { STEP_NAMES } from '../../workflows/contract.ts';
import { noSuchAsset } from '../access/admit.ts';
import { ADMIN, hasRole, mayApprove, mayChange, sightOf, type Caller } from '../access/caller.ts';
import { isOpenAt, releaseWindowOf } from '../approval/release-window.ts';
import { now, type Db } from '../catalog/catalog.ts';
import { feedOf } from '../catalog/feed-of.ts';
import { statusOf } from '../catalog/records.ts';
import type {
  Asset,
  Decision,
  Publication,
  Snapshot,
  Step,
  Version,
  VersionKey,
} from '../catalog/tables.ts';
import { factsOf, tagsOf } from '../metadata/layers.ts';
import { publishStepOf } from '../publishing/publish-step.ts';
import { matches } from '../rules/condition.ts';
import type { Services } from '../services.ts';
import { workflowsUrl } from '../temporal/addresses.ts';
import type { AssetView } from './asset-schema.ts';
import { releasedView } from './released-view.ts';

type Source = Pick<Services, 'catalog' | 'settings' | 'config'>;

interface Parts {
  version: Version;
  candidate: Version | undefined;
  snapshot: Snapshot | undefined;
  publications: Publication[];
  steps: Step[];
  decisions: Decision[];
}

/** Assets as the caller may see them, in the order given, with a fixed number of queries. */
export async function describeAssets(
  source: Source,
  assets: Asset[],
  caller = ADMIN,
): Promise<AssetView[]> {
  const { db } = source.catalog;
  if (assets.length === 0) return [];
  const ids = assets.map(({ id }) => id);
  const versions = await db
    .selectFrom('versions')
    .innerJoin('assets', 'assets.id', 'versions.assetId')
    .leftJoin('snapshots', 'snapshots.assetId', 'assets.id')
    .selectAll('versions')
    .where('versions.assetId', 'in', ids)
    .where((eb) =>
      eb('versions.arrival', '>=', eb.ref('assets.arrival')).or(
        'versions.arrival',
        '=',
        eb.ref('snapshots.arrival'),
      ),
    )
    .orderBy('versions.arrival', 'desc')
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

  return assets.flatMap((asset): AssetView | [] => {
    const snapshot = snapshots.find(({ assetId }) => assetId === asset.id);
    const sight = sightOf(caller, asset, snapshot);
    const only = sight === 'released' ? snapshot : undefined;
    const own = versions.filter(({ assetId }) => assetId === asset.id);
    const version = own.find(({ number, arrival }) =>
      only ? arrival === only.arrival : number !== null,
    );
    if (!version || !sight) return [];

    const isOfVersion = ({ assetId, arrival }: VersionKey): boolean =>
      assetId === asset.id && arrival === version.arrival;
    const view = only
      ? releasedView(asset, only, version)
      : describe(asset, source, {
          version,
          snapshot,
          candidate: own.find(({ number }) => number === null),
          publications: publications.filter(({ assetId }) => assetId === asset.id),
          steps: steps.filter(isOfVersion),
          decisions: decisions
            .filter(isOfVersion)
            .filter(({ review }) => review === version.review),
        });
    return {
      ...view,
      renditions: renditions.filter(isOfVersion),
      duplicateOf: visibleOriginals.find((id) => id === view.duplicateOf) ?? null,
      may: {
        edit: mayChange(caller, asset, sight),
        decide: hasRole(caller, 'approver'),
        approve: mayApprove(caller, asset, source.config.access.selfApproval),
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
    sightOf(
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

/** The reply's schema picks the public fields from the rows that are passed on whole. */
function describe(
  asset: Asset,
  { config, settings }: Source,
  parts: Parts,
): Omit<AssetView, 'may' | 'renditions'> {
  const workflows = workflowsUrl(settings);
  const { version, candidate, snapshot, decisions } = parts;
  const steps = STEP_NAMES.flatMap((name) => parts.steps.filter((step) => step.name === name));
  const warnings = steps.flatMap((step) => step.warnings);
  if (candidate?.error) warnings.push(`A newer delivery was not taken in. ${candidate.error}`);
  const facts = factsOf({ asset, version });
  const { blockedBy } = releaseWindowOf(facts.metadata, config.timeZone);
  if (blockedBy) warnings.push(blockedBy);

  const standing = (asset.deletedAt ?? asset.retiredAt) ? undefined : snapshot;
  const live = standing && { ...standing, isReleased: isOpenAt(standing, now()) };
  const isUndecided = version.status === 'processing' || version.status === 'awaiting_approval';
  const hasTarget = [...config.publish.values()].some(
    ({ folder, metadata }) => asset.path === null || matches({ folder, metadata }, facts),
  );
  const publish = publishStepOf(
    parts.publications,
    hasTarget && (isUndecided || (standing !== undefined && !asset.expiredAt)),
  );
  if (publish.error) warnings.push(`Not published yet to ${publish.error}`);

  return {
    id: asset.id,
    version: version.number ?? 0,
    externalId: asset.externalId,
    feed: feedOf(asset),
    batchId: version.batchId,
    workflowId: version.workflowId,
    workflowUrl: workflows && `${workflows}/${encodeURIComponent(version.workflowId)}`,
    name: version.name,
    path: asset.path,
    status: statusOf(asset, version),
    error: version.error,
    warnings,
    duplicateOf: version.duplicateOf,
    type: version.type,
    bytes: version.bytes,
    sha256: version.sha256,
    width: version.width,
    height: version.height,
    metadata: facts.metadata,
    tags: tagsOf({ asset, version }),
    taggedBy: version.tagging?.model ?? null,
    terms: version.terms,
    unmappedTags: version.unmappedTags,
    steps: [...steps, publish],
    review: version.review,
    approvalsNeeded: version.approvalsNeeded,
    decisions: decisions.map((decision) => ({
      ...decision,
      verified: decision.route !== 'signal',
    })),
    live: live ?? null,
    incoming: candidate ?? null,
    uploadedBy: asset.uploadedBy,
    createdAt: asset.createdAt,
    updatedAt: asset.updatedAt,
    deletedAt: asset.deletedAt,
  };
}
