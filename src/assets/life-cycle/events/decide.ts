import { Refusal } from '../../../platform/errors.ts';
import type { Decision } from '../../../storage/catalog/tables.ts';
import { stagesByRule } from '../../approval/needed-stages.ts';
import { asksForMore, strictest, openStages } from '../../approval/stages.ts';
import { tally } from '../../approval/verdict.ts';
import { requireExpectedVersion, type ExpectedVersion } from '../../records/expected-version.ts';
import { rejectionsOf, skippedCustomSteps } from '../../steps/step-outputs.ts';
import { requireAction, isRepeated, obstacleToVote } from '../actions.ts';
import { inputsOf, derive, outdatedSteps } from '../derive.ts';
import { note, type Draft } from '../draft.ts';
import { takeDown } from '../live.ts';
import { proceed } from '../proceed.ts';
import { addDecision, actorOf, wait, conclude, beginReview, type NewDecision } from '../review.ts';
import { dropRejectedProposal } from '../return-to-live.ts';
import { hasRejectedProposal } from '../revisions.ts';
import { setRunState } from '../runs.ts';
import { newestOf, decisionsOn } from '../../records/state.ts';

/** Has a waiting version meet today's rules, if they ask for more than when its review began. */
export function restage(draft: Draft): void {
  const newest = newestOf(draft);
  const { status, stages } = newest.version;
  if (
    status === 'awaiting_approval' &&
    asksForMore(stagesByRule(draft, newest), strictest(stages, openStages(1)))
  )
    proceed(draft);
}

/** Records a person's decision, whichever route it came by. One that comes before the review is kept for it. */
export function decide(
  draft: Draft,
  { vote, seen = {} }: { vote: NewDecision; seen?: ExpectedVersion },
): void {
  const { version } = newestOf(draft);
  // Whoever may move an asset may look at it, and nobody else may learn of its versions.
  requireAction(draft, 'move');
  requireExpectedVersion(version, seen);
  restage(draft);
  // A request that is sent twice gets the same answer twice.
  if (isByRequest(vote) && isRepeated(draft, vote)) return;
  if (vote.route === 'signal') {
    const obstacle = obstacleToVote(draft, draft.config, vote);
    if (obstacle) throw new Refusal(...obstacle);
  } else requireAction(draft, vote.decision);

  const isWaiting = version.status === 'awaiting_approval';
  const { groups, route, ...said } = vote;
  addDecision(draft, vote);
  note(
    draft,
    'decision',
    {
      ...said,
      route: route === 'proof' ? 'signal' : route,
      stage: isWaiting ? version.stage : null,
    },
    actorOf(vote),
  );
  if (!isWaiting) return;

  const { verdict } = tally(version.stages ?? [], decisionsOn(draft, version));
  if (!verdict) return wait(draft);
  conclude(draft, verdict);
  // The workflow is woken to close the run, so the sweep must see that it does.
  if (version.runState === 'waiting') setRunState(draft, version, 'working');
}

interface Comment {
  comment: string | null;
}

/** Takes the asset down. Its review begins again, so that only people who can see why bring it back. */
export function withdraw(draft: Draft, { comment }: Comment): void {
  requireAction(draft, 'withdraw');
  const inputs = inputsOf(draft);
  const wasRejected = hasRejectedProposal(draft);
  dropRejectedProposal(draft);
  if (wasRejected) derive(draft);
  takeDown(draft);
  draft.asset.withdrawal = { by: draft.actor, comment, at: draft.now };
  beginReview(draft, 'A withdrawal');
  note(draft, 'asset.withdrawn', { comment });
  proceed(draft, wasRejected ? outdatedSteps(draft, inputs) : []);
}

/** A person's verdict on an approval that was drawn for a spot check. */
export function spotCheck(
  draft: Draft,
  { verdict, comment, version }: Comment & { verdict: 'right' | 'wrong'; version?: number },
): void {
  requireAction(draft, 'spotCheck');
  const { asset, snapshot } = draft;
  if (version !== undefined && version !== snapshot?.version)
    throw new Refusal(
      'conflict',
      `Version ${snapshot?.version} is live now. Look at that one first.`,
    );
  if (asset.spotCheck) draft.spotVerdict = { ...asset.spotCheck, isWrong: verdict === 'wrong' };
  asset.spotCheck = null;
  note(draft, 'spot_checked', { decision: verdict, comment });
  if (verdict === 'wrong') withdraw(draft, { comment: comment ?? 'A spot check found it wrong.' });
}

/** An approver's word goes before a check's or a step's. The step's other output stays. */
export function reopen(draft: Draft, { comment }: Comment): void {
  requireAction(draft, 'reopen');
  const newest = newestOf(draft);
  const { version } = newest;
  if (rejectionsOf(newest).length + version.failedChecks.length > 0) {
    version.stepOutputs = version.stepOutputs.map(({ reject, ...output }) => output);
    version.stagesFloor = strictest(version.stagesFloor, openStages(1));
  }
  beginReview(draft, 'Reopening it');
  note(draft, 'reopened', { comment });
  proceed(draft, skippedCustomSteps(newest));
}

/** The asset needs at least the stages that it was rejected under, and a step that rejected it is asked again. */
export function resubmit(draft: Draft, { comment }: Comment): void {
  requireAction(draft, 'resubmit');
  const newest = newestOf(draft);
  newest.version.stagesFloor = strictest(newest.version.stages, openStages(1));
  beginReview(draft, 'Sending it back');
  note(draft, 'resubmitted', { comment });
  proceed(draft, [...rejectionsOf(newest).map(({ step }) => step), ...skippedCustomSteps(newest)]);
}

/** Whether the decision came through the API, and not as a signal to the workflow. */
export function isByRequest({ route }: Pick<Decision, 'route'>): boolean {
  return route === 'api' || route === 'cli';
}
