import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { checksToSettle, errorRateOf } from '../../../src/assets/checks/error-rate.ts';

// From Newcombe, "Two-sided confidence intervals for the single proportion" (1998), table II.
test.each([
  [81, 263, 0.2553, 0.3662],
  [15, 148, 0.0624, 0.1605],
  [0, 20, 0, 0.1611],
  [1, 29, 0.0061, 0.1718],
])('%d wrong of %d', (wrong, checked, low, high) => {
  expect(errorRateOf(wrong, checked)).toEqual({
    low: expect.closeTo(low, 4),
    high: expect.closeTo(high, 4),
  });
});

test('that many more right verdicts are just enough to settle a clean source', () => {
  fc.assert(
    fc.property(fc.nat(60), fc.constantFrom(0.01, 0.02, 0.05), (checked, limit) => {
      const total = checked + checksToSettle(0, checked, limit);
      expect([
        errorRateOf(0, total).high <= limit,
        errorRateOf(0, total - 1).high <= limit,
      ]).toEqual([true, false]);
    }),
    { seed: 1 },
  );
  expect(checksToSettle(5, 100, 0.05)).toBeNull();
});
