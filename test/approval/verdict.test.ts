import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { verdictOf } from '../../src/approval/verdict.ts';

const votes = fc.array(
  fc.record({
    decision: fc.constantFrom('approve', 'approve', 'approve', 'reject'),
    approver: fc.constantFrom('a', 'b', 'c'),
    route: fc.constantFrom('api', 'cli', 'signal'),
  }),
);
const needed = fc.integer({ min: 1, max: 4 });

test('no later decision changes a verdict', () => {
  const property = fc.property(votes, votes, needed, (first, later, count) => {
    const verdict = verdictOf(first, count);
    fc.pre(verdict !== undefined);
    expect(verdictOf([...first, ...later], count)).toBe(verdict);
  });
  fc.assert(property, { seed: 1 });
});

test('approvals settle exactly when enough distinct approvers gave them', () => {
  const property = fc.property(votes, needed, (all, count) => {
    const approvals = all.filter(({ decision }) => decision === 'approve');
    const people = new Set(approvals.map((it) => (it.route === 'signal' ? '?' : it.approver)));
    expect(verdictOf(approvals, count)).toBe(people.size >= count ? 'approved' : undefined);
  });
  fc.assert(property, { seed: 1 });
});
