import type { Decision } from '../../storage/catalog/tables.ts';
import { openStages, asksForMore, type Stage } from './stages.ts';

export type Verdict = 'approved' | 'rejected';
export type Vote = Pick<Decision, 'decision' | 'approver' | 'route' | 'groups'>;

export interface Tally {
  verdict: Verdict | undefined;
  /** The first stage that still lacks approvals. */
  stage: Stage | undefined;
  /** The approvals that count so far, each with its stage. */
  counted: Map<Vote, Stage>;
}

/** The name in a bare signal proves nothing, so all such signals are one approver, who is no user. */
export function isSameApprover(
  one: Omit<Vote, 'decision'>,
  other: Omit<Vote, 'decision'>,
): boolean {
  if (one.route === 'signal' || other.route === 'signal') return one.route === other.route;
  return one.approver.toLowerCase() === other.approver.toLowerCase();
}

/** Anyone who reaches Temporal can send a signal, so one without a proof settles only the plainest review. */
export function takesBareSignal(stages: Stage[]): boolean {
  return !asksForMore(stages, openStages(1));
}

export function isOpenTo({ group }: Stage, { groups }: Pick<Vote, 'groups'>): boolean {
  return group === null || groups.includes(group);
}

/**
 * Fills the stages in order, each with the earliest approvals from its group that came after the stage
 * before it was full. Nobody counts twice. One rejection by someone who has a stage settles the review, whatever approvals came before it.
 */
export function tally(asked: Stage[], cast: Vote[]): Tally {
  const votes = takesBareSignal(asked) ? cast : cast.filter(({ route }) => route !== 'signal');
  const stages = asked.length > 0 ? asked : openStages(1);
  const approvals = votes.filter(
    ({ decision, route }) => decision === 'approve' && route !== 'rule',
  );
  const counted = new Map<Vote, Stage>();
  let next = 0;
  const stage = stages.find((each) => {
    let lacking = each.approvers;
    for (const vote of approvals.slice(next)) {
      const hasCounted = [...counted.keys()].some((other) => isSameApprover(vote, other));
      if (lacking === 0 || hasCounted || !isOpenTo(each, vote)) continue;
      counted.set(vote, each);
      lacking--;
      next = approvals.indexOf(vote) + 1;
    }
    return lacking > 0;
  });
  const isRejected = votes.some(
    (vote) => vote.decision === 'reject' && stages.some((each) => isOpenTo(each, vote)),
  );
  return { verdict: isRejected ? 'rejected' : stage ? undefined : 'approved', stage, counted };
}
