import { STEP_NAMES } from '../../workflows/contract.ts';
import { isOpenAt, releaseWindowOf } from '../approval/release-window.ts';
import { now } from '../catalog/catalog.ts';
import { statusOf } from '../catalog/records.ts';
import type {
  Asset,
  Decision,
  Publication,
  Rendition,
  Snapshot,
  Step,
  Version,
  VersionKey,
} from '../catalog/tables.ts';
import { Refusal } from '../errors.ts';
import { factsOf } from '../metadata/layers.ts';
import { publishStepOf } from '../publishing/publish-step.ts';
import { matches } from '../rules/condition.ts';
import type { Services } from '../services.ts';
import { workflowsUrl } from '../temporal/addresses.ts';
import type { AssetView } from './asset-schema.ts';

type Source = Pick<Services, 'catalog' | 'settings' | 'config'>;

interface Parts {
  version: Version;
  candidate: Version | undefined;
  snapshot: Snapshot | undefined;
  publications: Publication[];
  steps: Step[];
  renditions: Rendition[];
  decisions: Decision[];
}

/** Assets as callers see them, in the order given, with a fixed number of queries. */
export async function describeAssets(source: Source, assets: Asset[]): Promise<AssetView[]> {
  const { db } = source.catalog;
  if (assets.length === 0) return [];
  const ids = assets.map(({ id }) => id);
  const versions = await db
    .selectFrom('versions')
    .innerJoin('assets', 'assets.id', 'versions.assetId')
    .selectAll('versions')
    .where('assetId', 'in', ids)
    .whereRef('versions.arrival', '>=', 'assets.arrival')
    .execute();
  const [steps, renditions, decisions, publications, snapshots] = await Promise.all([
    db.selectFrom('steps').selectAll().where('assetId', 'in', ids).execute(),
    db.selectFrom('renditions').selectAll().where('assetId', 'in', ids).orderBy('name').execute(),
    db.selectFrom('decisions').selectAll().where('assetId', 'in', ids).orderBy('seq').execute(),
    db.selectFrom('publications').selectAll().where('assetId', 'in', ids).execute(),
    db.selectFrom('snapshots').selectAll().where('assetId', 'in', ids).execute(),
  ]);

  return assets.flatMap((asset) => {
    const own = versions.filter(({ assetId }) => assetId === asset.id);
    const version = own.find(({ number }) => number !== null);
    if (!version) return [];
    const isOfVersion = ({ assetId, arrival }: VersionKey): boolean =>
      assetId === asset.id && arrival === version.arrival;
    const parts = {
      version,
      candidate: own.find(({ number }) => number === null),
      snapshot: snapshots.find(({ assetId }) => assetId === asset.id),
      publications: publications.filter(({ assetId }) => assetId === asset.id),
      steps: steps.filter(isOfVersion),
      renditions: renditions.filter(isOfVersion),
      decisions: decisions.filter(isOfVersion).filter(({ review }) => review === version.review),
    };
    return describe(asset, parts, source);
  });
}

export async function describeByIds(source: Source, ids: string[]): Promise<AssetView[]> {
  const { db } = source.catalog;
  const assets = await db.selectFrom('assets').selectAll().where('id', 'in', ids).execute();
  const views = new Map((await describeAssets(source, assets)).map((view) => [view.id, view]));
  return ids.flatMap((id) => views.get(id) ?? []);
}

export async function describeById(source: Source, id: string): Promise<AssetView> {
  const [view] = await describeByIds(source, [id]);
  if (!view) throw new Refusal('not-found', `There is no asset ${id}.`);
  return view;
}

/** The reply's schema picks the public fields from the rows that are passed on whole. */
function describe(asset: Asset, parts: Parts, { config, settings }: Source): AssetView {
  const workflows = workflowsUrl(settings);
  const { version, candidate, snapshot, renditions, decisions } = parts;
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
    feed: asset.space || null,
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
    tags: version.tags,
    taggedBy: version.tagging?.model ?? null,
    terms: version.terms,
    unmappedTags: version.unmappedTags,
    renditions,
    steps: [...steps, publish],
    review: version.review,
    approvalsNeeded: version.approvalsNeeded,
    decisions: decisions.map((decision) => ({
      ...decision,
      verified: decision.route !== 'signal',
    })),
    live: live ?? null,
    incoming: candidate ?? null,
    createdAt: asset.createdAt,
    updatedAt: asset.updatedAt,
    deletedAt: asset.deletedAt,
  };
}
