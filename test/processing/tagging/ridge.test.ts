import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ridge } from '../../../src/processing/tagging/scoring/ridge.ts';
import { dot } from '../../../src/processing/tagging/vectors.ts';

const number = (min, max) => fc.integer({ min: 100 * min, max: 100 * max }).map((it) => it / 100);
const row = fc.record({
  vector: fc
    .array(number(-1, 1), { minLength: 5, maxLength: 5 })
    .map((it) => Float32Array.from(it)),
  target: number(0, 4),
  slack: number(0.02, 2),
});

test('the weights minimise the loss, and a held-out score is that of a fit without the row', () => {
  fc.assert(
    fc.property(fc.array(row, { minLength: 2, maxLength: 12 }), (rows) => {
      const { weights, heldOut } = ridge(rows);
      for (const [at, weight] of weights.entries()) {
        const pull = rows.map(
          ({ vector, target, slack }) => (vector[at] * (target - dot(weights, vector))) / slack,
        );
        expect(pull.reduce((sum, each) => sum + each)).toBeCloseTo(weight, 2);
      }
      for (const [at, { vector }] of rows.entries())
        expect(heldOut[at]).toBeCloseTo(dot(ridge(rows.toSpliced(at, 1)).weights, vector), 3);
    }),
    { seed: 1 },
  );
});
