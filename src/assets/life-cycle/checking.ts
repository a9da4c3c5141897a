import { failedChecksOf, type FailedCheck } from '../checks/checks.ts';
import { STOPPED } from '../checks/config.ts';
import type { Outcome } from '../checks/outcomes.ts';
import { sourceOf } from '../checks/sources.ts';
import { decisionsOn, newestOf, recordAt, type AssetState } from '../records/state.ts';
import type { Draft } from './draft.ts';

// What checks and spot checks add to a review.

/** Makes the checks, and returns those that keep a rule from approving the newest revision. */
export function makeChecks(draft: Draft): FailedCheck[] {
  const newest = newestOf(draft);
  const { version } = newest;
  const { snapshot, config, stoppedSources } = draft;
  const source =
    stoppedSources.length > 0 && version.status !== 'approved' && sourceOf(config, newest);
  // What a stop has held back is suspect, so it still needs a person once its source is resumed.
  const isStopped =
    (source && stoppedSources.includes(source)) ||
    version.failedChecks.some(({ name }) => name === STOPPED);
  const reason = 'Automatic approval was stopped, because too many spot checks were wrong.';
  version.failedChecks = [
    ...failedChecksOf(config, newest),
    ...(isStopped ? [{ name: STOPPED, reason }] : []),
  ];
  // Whoever approved this file has seen what it failed then.
  const isLiveFile = snapshot?.arrival === version.arrival && !snapshot.lacksApprovals;
  const seen = isLiveFile ? snapshot.basis.failedChecks : [];
  return version.failedChecks.filter(
    ({ name, reason }) => !seen.some((it) => it.name === name && it.reason === reason),
  );
}

/** A check rejects nothing that is live, or that a person has asked to see or has decided on. */
export function rejectingCheck(draft: Draft, failed: FailedCheck[]): FailedCheck | undefined {
  const { version } = newestOf(draft);
  const isForPerson =
    (version.stagesFloor?.length ?? 0) > 0 || decisionsOn(draft, version).length > 0;
  if (isForPerson || draft.snapshot?.lacksApprovals) return undefined;
  return failed.find(
    ({ name, isUnmade }) => !isUnmade && draft.config.checks.get(name)?.otherwise === 'reject',
  );
}

/** Whether a check that could not be made when a rule's approval was last confirmed has now failed. */
export function hasFailedSince({ snapshot }: Draft, failed: FailedCheck[]): boolean {
  const { stages, failedChecks = [] } = snapshot?.basis ?? {};
  const wasUnmade = (name: string): boolean =>
    failedChecks.some((it) => it.name === name && it.isUnmade);
  return stages?.length === 0 && failed.some(({ name, isUnmade }) => !isUnmade && wasUnmade(name));
}

/**
 * Each file that a rule approves has the same chance of a spot check. New metadata has none, or a sender could thin
 * the sample out with small changes to good pictures.
 */
export function drawForSpotCheck(draft: Draft): void {
  const newest = newestOf(draft);
  const { asset, chance = 1, config, now } = draft;
  const source = sourceOf(config, newest);
  if (!source || draft.snapshot?.arrival === newest.version.arrival) return;
  if (!asset.spotCheck && chance >= config.spotChecks.share) return;
  const rank = asset.spotCheck?.rank ?? Math.ceil(chance * 1e9);
  asset.spotCheck = { source, rank, arrival: newest.version.arrival, approvedAt: now };
}

/** What has become of the newest file in this transition, for its source's totals. */
export function outcomesOf(before: AssetState, after: Draft): Outcome[] {
  const { spotVerdict: verdict } = after;
  if (verdict) return [{ source: verdict.source, outcome: verdict.isWrong ? 'wrong' : 'right' }];
  const newest = newestOf(after);
  const { arrival, status, failedChecks } = newest.version;
  const was = recordAt(before, arrival)?.version;
  const isKnown = before.snapshot?.arrival === arrival || before.asset.withdrawal !== null;
  if (!was || was.status === status || isKnown) return [];
  const isByPerson = decisionsOn(after, newest.version).some(
    ({ route }) => route !== 'rule' && route !== 'step',
  );
  const isFirstJudged = was.stages === null;
  const outcome = (
    {
      approved: isByPerson ? 'approvedByPerson' : 'approvedByRule',
      rejected: isByPerson ? 'rejectedByPerson' : 'rejectedByCheck',
      awaiting_approval: isFirstJudged ? 'sentToReview' : undefined,
    } as Record<string, Outcome['outcome'] | undefined>
  )[status];
  const source = outcome && sourceOf(after.config, newest);
  if (!source) return [];
  const failed = (isFirstJudged ? failedChecks : []).map(({ name }) => `failed ${name}` as const);
  return [outcome, ...failed].map((each) => ({ source, outcome: each }));
}
