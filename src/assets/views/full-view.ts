import { workflowsUrl } from '../../platform/temporal/addresses.ts';
import { matches } from '../../processing/rules/condition.ts';
import { now } from '../../storage/catalog/catalog.ts';
import { feedOf } from '../../storage/catalog/feed-of.ts';
import type {
  Asset,
  Decision,
  Hold,
  Publication,
  Snapshot,
  Step,
  Version,
} from '../../storage/catalog/tables.ts';
import { hasRole, type Caller } from '../access/caller.ts';
import type { Withdrawal } from '../approval/withdrawals.ts';
import { factsOf, tagsOf } from '../metadata/layers.ts';
import { statusOf } from '../records/records.ts';
import { publishingWarnings, publishStepOf } from '../release/publish-step.ts';
import { isOpenAt, releaseWindowOf } from '../release/release-window.ts';
import { inStepOrder } from '../runs/custom-steps.ts';
import type { Services } from '../services.ts';
import type { AssetView } from './asset-schema.ts';
import { reviewView } from './review-view.ts';

interface Parts {
  version: Version & { nearDuplicateOf?: string | null };
  candidate: Version | undefined;
  snapshot: Snapshot | undefined;
  publications: Publication[];
  steps: Step[];
  decisions: Decision[];
  withdrawal: Withdrawal | undefined;
  holds: Hold[];
}

/**
 * The view of an asset for a caller with full access. Rows are passed on whole, and the response
 * schema picks out their public fields.
 */
export function fullView(
  asset: Asset,
  { config, settings }: Pick<Services, 'config' | 'settings'>,
  parts: Parts,
  caller: Caller,
): Omit<AssetView, 'may' | 'renditions'> {
  // The Web UI shows every folder's assets, and lets anyone who reaches it decide by signal.
  const workflows = caller.role === 'admin' ? workflowsUrl(settings) : null;
  const { version, candidate, snapshot, decisions, withdrawal, holds } = parts;
  const steps = inStepOrder(config.customSteps, parts.steps).map((step) => ({
    ...step,
    retries: Math.max(
      0,
      step.failures + step.outages + step.interruptions - (step.state === 'failed' ? 1 : 0),
    ),
  }));
  const warnings = steps.flatMap((step) => step.warnings);
  if (version.voidedApprovals) warnings.push(version.voidedApprovals);
  if (candidate?.error) warnings.push(`A newer delivery was not taken in. ${candidate.error}`);
  const facts = factsOf({ asset, version });
  const { blockedBy, expiresAt } = releaseWindowOf(facts.metadata, config.timeZone);
  if (blockedBy) warnings.push(blockedBy);
  if (expiresAt && expiresAt <= now() && !asset.expiredAt)
    warnings.push('Its expiry date has passed, so it will not be published or shared.');

  const standing = (asset.deletedAt ?? asset.retiredAt) ? undefined : snapshot;
  const live = standing && { ...standing, isReleased: !asset.heldAt && isOpenAt(standing, now()) };
  const isUndecided = version.status === 'processing' || version.status === 'awaiting_approval';
  const hasTarget = [...config.publish.values()].some(
    ({ folder, metadata }) => asset.path === null || matches({ folder, metadata }, facts),
  );
  const publish = publishStepOf(
    parts.publications,
    hasTarget && !asset.heldAt && (isUndecided || (standing !== undefined && !asset.expiredAt)),
  );
  warnings.push(...publishingWarnings(parts.publications));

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
    nearDuplicateOf: version.nearDuplicateOf ?? null,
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
    steps: inStepOrder(config.customSteps, [...steps, publish]),
    review: version.review,
    ...reviewView(version, decisions),
    withdrawal: withdrawal ? withdrawalView(withdrawal, asset, caller) : null,
    holds: (hasRole(caller, 'approver') ? holds : []).map(
      ({ reason, placedBy: by, groups, placedAt: at }) => ({ reason, by, groups, at }),
    ),
    live: live ?? null,
    incoming: candidate ?? null,
    uploadedBy: asset.uploadedBy,
    createdAt: asset.createdAt,
    updatedAt: asset.updatedAt,
    deletedAt: asset.deletedAt,
  };
}

/** The sender of a copy learns that its file was withdrawn, but not why. */
function withdrawalView(
  { assetId, ...withdrawal }: Withdrawal,
  asset: Asset,
  caller: Caller,
): AssetView['withdrawal'] {
  const isOfCopy = assetId !== asset.id;
  const comment = isOfCopy && !hasRole(caller, 'approver') ? null : withdrawal.comment;
  return { by: withdrawal.by, at: withdrawal.at, comment, isOfCopy };
}
