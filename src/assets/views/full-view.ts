import { hideAddresses } from '../access/hide-addresses.ts';
import { qualityOf } from '../checks/checks.ts';
import { UNMEASURED } from '../checks/config.ts';
import { workflowsUrl } from '../../platform/temporal/addresses.ts';
import { matches } from '../../processing/rules/condition.ts';
import { now } from '../../storage/catalog/catalog.ts';
import { feedOf } from '../../storage/catalog/feed-of.ts';
import { hasRole, type Caller } from '../access/caller.ts';
import { withdrawalOf } from '../approval/doubts.ts';
import { availability, statusOf } from '../release/availability.ts';
import { newestOf, incomingOf, decisionsOn, type AssetState } from '../records/state.ts';
import { factsOf, tagsOf } from '../metadata/layers.ts';
import { publishingWarnings, publishStepOf } from '../release/publish-step.ts';
import { releaseWindowOf } from '../release/release-window.ts';
import { inStepOrder } from '../steps/custom-steps.ts';
import type { Services } from '../services.ts';
import type { AssetView } from './asset-schema.ts';
import { reviewView, type Permissions } from './review-view.ts';

/** The part of a view that depends on whether the caller sees the newest revision, or only the live one. */
export type RevisionView = Omit<
  AssetView,
  'availability' | 'galleries' | 'progress' | 'proposal' | keyof Permissions
>;

/**
 * The view of an asset for a caller with full access. Rows are passed on whole, and the response
 * schema picks out their public fields.
 */
export function fullView(
  state: AssetState,
  { config, settings }: Pick<Services, 'config' | 'settings'>,
  caller: Caller,
): RevisionView {
  // The Web UI shows every folder's assets, and lets anyone who reaches it decide by signal.
  const workflows = caller.role === 'admin' ? workflowsUrl(settings) : null;
  const { asset, snapshot, holds, publications } = state;
  const { version, steps: ownSteps } = newestOf(state);
  const candidate = incomingOf(state)?.version;
  const isCandidateOpen = candidate?.status === 'processing' || candidate?.status === 'failed';
  const { workflowId: latestWorkflowId } = isCandidateOpen ? candidate : version;
  const withdrawal = withdrawalOf(state);
  const withShownError = <Row extends { error: string | null }>(row: Row): Row => ({
    ...row,
    error: row.error && hideAddresses(caller, row.error),
  });
  const steps = inStepOrder(config.customSteps, ownSteps).map((step) => ({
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

  const available = availability(state, now());
  const isGone = available === 'deleted' || asset.retiredAt !== null;
  const live =
    snapshot && !isGone
      ? { ...snapshot, revision: asset.liveRevision ?? 0, isReleased: available === 'public' }
      : null;
  const isUndecided = version.status === 'processing' || version.status === 'awaiting_approval';
  const hasTarget = [...config.publish.values()].some(
    ({ folder, metadata }) => asset.path === null || matches({ folder, metadata }, facts),
  );
  const publish = publishStepOf(
    publications,
    hasTarget &&
      available !== 'held' &&
      (isUndecided || available === 'public' || available === 'embargoed'),
  );
  warnings.push(...publishingWarnings(publications));

  // The sender of a copy learns that its file was withdrawn, but not why.
  const isReasonShown = !withdrawal?.isOfCopy || hasRole(caller, 'approver');

  return {
    id: asset.id,
    version: version.number ?? 0,
    revision: asset.proposedRevision ?? asset.liveRevision ?? 0,
    externalId: asset.externalId,
    feed: feedOf(asset),
    batchId: version.batchId,
    workflowId: version.workflowId,
    workflowUrl: workflows && `${workflows}/${encodeURIComponent(latestWorkflowId)}`,
    name: version.name,
    path: asset.path,
    status: statusOf(asset, version),
    error: withShownError(version).error,
    warnings: warnings.map((warning) => hideAddresses(caller, warning)),
    duplicateOf: null,
    nearDuplicateOf: null,
    type: version.type,
    bytes: version.bytes,
    sha256: version.sha256,
    width: version.width,
    height: version.height,
    metadata: facts.metadata,
    tags: tagsOf({ asset, version }),
    quality: { ...UNMEASURED, ...qualityOf({ asset, version }) },
    failedChecks: version.failedChecks,
    taggedBy: version.tagging?.model ?? null,
    terms: version.terms,
    unmappedTags: version.unmappedTags,
    steps: inStepOrder(config.customSteps, [...steps, publish]).map(withShownError),
    renditions: state.renditions.filter(({ arrival }) => arrival === version.arrival),
    review: version.review,
    ...reviewView(version, decisionsOn(state, version)),
    withdrawal: withdrawal
      ? { ...withdrawal, comment: isReasonShown ? withdrawal.comment : null }
      : null,
    holds: (hasRole(caller, 'approver') ? holds : []).map(
      ({ reason, placedBy: by, groups, placedAt: at }) => ({ reason, by, groups, at }),
    ),
    live,
    incoming: candidate ? withShownError(candidate) : null,
    uploadedBy: asset.uploadedBy,
    createdAt: asset.createdAt,
    updatedAt: asset.updatedAt,
    deletedAt: asset.deletedAt,
  };
}
