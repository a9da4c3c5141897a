import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import {
  approvalsIn,
  asksForMore,
  openStages,
  strictest,
} from '../../../src/assets/approval/stages.ts';
import { tally } from '../../../src/assets/approval/verdict.ts';

const GROUPS = { a: ['legal'], b: ['legal', 'brand'], c: ['brand'], d: ['brand'], e: [] };
const voteBy = (approver, decision, route) => ({
  decision,
  approver,
  route,
  groups: GROUPS[approver],
});
const votes = fc.array(
  fc
    .tuple(
      fc.constantFrom(...Object.keys(GROUPS)),
      fc.constantFrom('approve', 'approve', 'approve', 'reject'),
      fc.constantFrom('api', 'cli', 'signal', 'proof'),
    )
    .map((parts) => voteBy(...parts)),
);
const approvals = votes.map((all) => all.filter(({ decision }) => decision === 'approve'));
const count = fc.integer({ min: 1, max: 3 });
const staged = fc
  .tuple(fc.shuffledSubarray(['legal', 'brand'], { minLength: 1 }), count, count)
  .map(([groups, ...counts]) =>
    groups.map((group, index) => ({ name: group, group, approvers: counts[index] })),
  );
const review = fc.oneof(count.map(openStages), staged);
const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 500 });

test('a rejection that was accepted is never outvoted', () => {
  holds(votes, votes, review, (before, after, stages) => {
    expect(tally(stages, [...before, voteBy('b', 'reject', 'api'), ...after]).verdict).toBe(
      'rejected',
    );
  });
});

test('approvals settle exactly when enough distinct approvers gave them', () => {
  holds(approvals, count, (all, needed) => {
    const verified = all.filter(({ route }) => route !== 'signal');
    const people = new Set(verified.map(({ approver }) => approver));
    expect(tally(openStages(needed), verified).verdict).toBe(
      people.size >= needed ? 'approved' : undefined,
    );
  });
});

test('nobody counts twice or outside their group, and a bare signal counts only where one approval is enough', () => {
  holds(approvals, review, (all, stages) => {
    const { verdict, counted } = tally(stages, all);
    const those = [...counted.keys()];
    expect(new Set(those.map(({ approver }) => approver)).size).toBe(those.length);
    if (those.some(({ route }) => route === 'signal')) expect(stages).toEqual(openStages(1));
    for (const [{ groups }, { group }] of counted) expect([null, ...groups]).toContain(group);
    expect(verdict === 'approved').toBe(those.length === approvalsIn(stages));
  });
});

test('someone with no stage decides nothing', () => {
  holds(votes, staged, (all, stages) => {
    expect(
      tally(
        stages,
        all.filter(({ approver }) => approver === 'e'),
      ).verdict,
    ).toBeUndefined();
  });
});

test('the strictest of two reviews asks for all that either does', () => {
  holds(review, review, (one, other) => {
    const both = strictest(one, other);
    expect([asksForMore(one, both), asksForMore(other, both)]).toEqual([false, false]);
    expect(approvalsIn(both)).toBeGreaterThanOrEqual(
      Math.max(approvalsIn(one), approvalsIn(other)),
    );
    for (const { group, approvers } of [...one, ...other].filter(({ group }) => group))
      expect(both.find((stage) => stage.group === group).approvers).toBeGreaterThanOrEqual(
        approvers,
      );
    expect(strictest(one, one)).toEqual(one);
  });
});
