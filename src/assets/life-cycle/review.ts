import type { Decision } from '../../storage/catalog/tables.ts';
import { changesFromLive } from '../approval/changes.ts';
import { withdrawalOf, changesKindOfMedia, isFlawed } from '../approval/doubts.ts';
import { stagesByRule, needsMoreThan } from '../approval/needed-stages.ts';
import { strictest, openStages } from '../approval/stages.ts';
import { tally, type Verdict } from '../approval/verdict.ts';
import { STOPPED } from '../checks/config.ts';
import { isSettled, stepOf } from '../records/records.ts';
import { rejectionsOf } from '../steps/step-outputs.ts';
import { drawForSpotCheck, hasFailedSince, makeChecks, rejectingCheck } from './checking.ts';
import { learnFromCorrections } from './corrections.ts';
import { note, type Draft } from './draft.ts';
import { applySendersDates, goLive, takeDown } from './live.ts';
import { proposesNewFile, currentRevision } from './revisions.ts';
import { newestOf, decisionsOn, type AssetState, type RecordedDecision } from '../records/state.ts';

export type NewDecision = Pick<Decision, 'decision' | 'approver' | 'route' | 'groups' | 'comment'>;

const AUTOMATIC: NewDecision = {
  decision: 'approve',
  approver: 'approval rule',
  route: 'rule',
  groups: [],
  comment: null,
};

export function addDecision(draft: Draft, decision: NewDecision): void {
  const { assetId, arrival, review } = newestOf(draft).version;
  draft.decisions.push({
    ...decision,
    assetId,
    arrival,
    review,
    isSetAside: 0,
    decidedAt: draft.now,
  });
}

export function actorOf({ approver, route }: NewDecision): string {
  if (route === 'step') return `step ${approver}`;
  return route === 'signal' ? `${approver} (unverified)` : approver;
}

/** The people whose approvals a new review of the newest version would void. */
export function approversSoFar(state: AssetState): string[] {
  const { version } = newestOf(state);
  return (isSettled(version.status) ? [] : decisionsOn(state, version))
    .filter(({ decision, route }) => decision === 'approve' && route !== 'rule')
    .map(({ approver }) => approver);
}

/** If the review that `cause` ends had approvals, this notes that they no longer count, and says so. */
export function noteVoidedApprovals(draft: Draft, cause: string): string | undefined {
  const approvers = approversSoFar(draft);
  if (approvers.length === 0) return undefined;
  const reason = `${cause} voided the approval by ${approvers.join(' and ')}. The review has begun again.`;
  note(draft, 'approvals_voided', { reason });
  return reason;
}

/** From here on, earlier decisions do not count. A cancelled version is reviewed once it is retried. */
export function beginReview(draft: Draft, cause: string): void {
  const { version } = newestOf(draft);
  version.voidedApprovals = noteVoidedApprovals(draft, cause) ?? version.voidedApprovals;
  version.review = version.run + 1;
  if (version.status !== 'cancelled') version.status = 'processing';
}

/**
 * Whether new metadata needs a new review. A rejected file stays rejected, even if the rejection has not
 * been applied yet. If the file is live, only its metadata was rejected.
 */
export function needsNewReview(state: AssetState): boolean {
  const { version } = newestOf(state);
  const decisions = decisionsOn(state, version);
  // A rejection that is yet to be applied may turn out not to count, so it must not keep approvals standing.
  const isRejected =
    version.status === 'rejected' ||
    (decisions.length > 0 && decisions.every(({ decision }) => decision === 'reject'));
  return !isRejected || !proposesNewFile(state) || decisions.some(isByCheck);
}

function isByCheck({ route, decision }: NewDecision): boolean {
  return route === 'rule' && decision === 'reject';
}

/** Applies the rules and any early decisions to a revision that has been processed, or has it wait. */
export function judge(draft: Draft): void {
  const newest = newestOf(draft);
  const { asset, version } = newest;
  const byRule = stagesByRule(draft, newest);
  if (
    version.status === 'approved' &&
    version.stagesFloor !== null &&
    needsMoreThan(draft, version.stages)
  ) {
    // The change has brought the asset under a stricter rule. After a mere move, its approvals still count.
    if (changesFromLive(draft.snapshot, newest).content.length > 0)
      beginReview(draft, 'A stricter rule');
    version.status = 'processing';
  }
  const failed = version.status === 'rejected' ? [] : makeChecks(draft);
  if (version.status === 'approved' && draft.snapshot && hasFailedSince(draft, failed)) {
    draft.snapshot.lacksApprovals = 1;
    version.status = 'processing';
  }
  if (version.status !== 'rejected' && applyStepRejection(draft))
    return conclude(draft, 'rejected');
  if (isSettled(version.status)) return conclude(draft, version.status);

  setAsideUnaware(draft);
  const rejecting = rejectingCheck(draft, failed);
  if (rejecting) {
    const decision = {
      decision: 'reject',
      approver: `check ${rejecting.name}`,
      route: 'rule',
      comment: rejecting.reason,
    } as const;
    addDecision(draft, { ...decision, groups: [] });
    note(draft, 'decision', decision, decision.approver);
  }
  const isForPerson = failed.length > 0 || needsPerson(draft);
  const stages = strictest(byRule, version.stagesFloor, openStages(isForPerson ? 1 : 0));
  const verdict = rejecting ? 'rejected' : tally(stages, decisionsOn(draft, version)).verdict;
  version.stages = stages;
  // An asset on hold is not approved. Lifting the hold judges it again.
  if (verdict === 'rejected' || (verdict && !asset.heldAt)) return conclude(draft, verdict);
  if (stages.length > 0 || asset.heldAt) return wait(draft);
  addDecision(draft, AUTOMATIC);
  drawForSpotCheck(draft);
  conclude(draft, 'approved');
}

/** Whether no rule may approve the newest version, whatever it says. */
function needsPerson(state: AssetState): boolean {
  // A step or a check judges each version anew.
  const last = state.decisions.findLast(
    (it) => it.route !== 'step' && !isByCheck(it) && !it.isSetAside,
  );
  return (
    last?.decision === 'reject' ||
    withdrawalOf(state) !== undefined ||
    (proposesNewFile(state) && (changesKindOfMedia(state) || isFlawed(newestOf(state))))
  );
}

/** Has the newest version wait at the first stage that lacks approvals. */
export function wait(draft: Draft): void {
  const newest = newestOf(draft);
  const { version } = newest;
  const decisions = decisionsOn(draft, version);
  const { stage, counted } = tally(version.stages ?? [], decisions);
  for (const decision of decisions.filter((each) => each.route !== 'rule' && !counted.has(each))) {
    const cause =
      decision.route === 'signal'
        ? 'this review takes a signal only with a proof'
        : 'no stage of theirs had been reached';
    setAside(draft, decision, cause);
  }
  const step = stepOf(newest, 'approve');
  if (step?.finishedAt)
    Object.assign(step, { state: 'pending', startedAt: draft.now, finishedAt: null });
  version.status = 'awaiting_approval';
  version.stage = stage?.name ?? null;
  version.stageGroup = stage?.group ?? null;
  applySendersDates(draft);
}

export function conclude(draft: Draft, verdict: Verdict): void {
  const newest = newestOf(draft);
  const { version } = newest;
  const isNew = version.status !== verdict;
  const step = stepOf(newest, 'approve');
  if (step && step.state !== 'done') {
    const finishedAt = isNew ? draft.now : (step.finishedAt ?? draft.now);
    Object.assign(step, { state: 'done', error: null, finishedAt });
  }
  Object.assign(version, { status: verdict, stage: null, stageGroup: null, voidedApprovals: null });
  if (verdict === 'rejected' && isNew && draft.snapshot?.lacksApprovals) takeDown(draft);
  if (verdict === 'rejected') return applySendersDates(draft);
  version.stagesFloor = null;
  version.failedChecks = version.failedChecks.filter(({ name }) => name !== STOPPED);
  // Anybody's corrections count once a person has approved them.
  if (isNew && decisionsOn(draft, version).some(({ route }) => route !== 'rule')) {
    const live = draft.revisions.find(({ number }) => number === draft.asset.liveRevision);
    const { tagEdits, hasNewCorrections } = draft.asset;
    if (hasNewCorrections) learnFromCorrections(draft, version, live?.tagEdits ?? null, tagEdits);
    draft.asset.hasNewCorrections = 0;
  }
  goLive(draft, { isNewApproval: isNew });
}

/** Records a custom step's rejection, if there is one. If it has rejected the very thing that is live, that is taken down. */
function applyStepRejection(draft: Draft): boolean {
  const { asset, version } = newestOf(draft);
  const [rejection] = rejectionsOf({ version });
  if (!rejection) return false;
  const { step: approver, reject: comment = null } = rejection;
  const decision = { decision: 'reject', approver, route: 'step', comment } as const;
  const isLive = version.status === 'approved' && currentRevision(draft) === asset.liveRevision;
  if (version.status === 'approved' && !isLive) beginReview(draft, 'A step');
  addDecision(draft, { ...decision, groups: [] });
  note(draft, 'decision', decision, `step ${approver}`);
  if (!isLive) return true;
  takeDown(draft);
  note(draft, 'asset.withdrawn', { comment }, `step ${approver}`);
  return true;
}

/** Sets aside approvals that were given before the version showed that its file was withdrawn. */
function setAsideUnaware(draft: Draft): void {
  const withdrawal = withdrawalOf(draft);
  if (!withdrawal) return;
  const { version } = newestOf(draft);
  const shownSince = [withdrawal.at, version.storedAt ?? ''].sort()[1] ?? '';
  for (const decision of decisionsOn(draft, version)) {
    if (decision.decision === 'approve' && decision.decidedAt < shownSince)
      setAside(draft, decision, 'the file was not yet known to be withdrawn');
  }
}

/** The person can then decide again. */
function setAside(draft: Draft, decision: RecordedDecision, cause: string): void {
  decision.isSetAside = 1;
  const reason = `The earlier decision by ${decision.approver} does not count, because ${cause}.`;
  note(draft, 'approvals_voided', { reason });
}
