import type { Decision } from '../catalog/tables.ts';

export type Verdict = 'approved' | 'rejected';
type Vote = Pick<Decision, 'decision' | 'approver' | 'route'>;

/** Anyone who reaches Temporal can sign a signal with any name, so all such are one approver. */
export function isSameApprover(one: Vote, other: Vote): boolean {
  if (one.route === 'signal' || other.route === 'signal') return one.route === other.route;
  return one.approver === other.approver;
}

/** The first to settle wins: one rejection, or `needed` approvals by distinct approvers. */
export function verdictOf(votes: Vote[], needed: number): Verdict | undefined {
  const approvers: Vote[] = [];
  for (const vote of votes) {
    if (vote.decision === 'reject') return 'rejected';
    if (!approvers.some((earlier) => isSameApprover(earlier, vote))) approvers.push(vote);
    if (approvers.length >= needed) return 'approved';
  }
  return undefined;
}
