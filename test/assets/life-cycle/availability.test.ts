import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { sql } from 'kysely';
import {
  AVAILABILITIES,
  availability,
  availabilityInSql,
} from '../../../src/assets/release/availability.ts';
import { onEachEngine } from '../../support/services.ts';

const [BEFORE, NOW, AFTER] = ['2030', '2031', '2032'].map((year) => `${year}-01-01T00:00:00.000Z`);
const seldom = fc.constantFrom(null, null, null, null, BEFORE);
const date = fc.constantFrom(null, BEFORE, NOW, AFTER);
const state = fc.record({
  asset: fc.record({ deletedAt: seldom, heldAt: seldom, retiredAt: seldom }),
  snapshot: fc.option(
    fc.record({
      assetId: fc.constant('a'),
      embargoUntil: date,
      expiresAt: date,
      blockedBy: seldom,
    }),
    { nil: undefined },
  ),
});
const NO_SNAPSHOT = { assetId: null, embargoUntil: null, expiresAt: null, blockedBy: null };

const rowOf = (values) =>
  sql`(select ${sql.join(Object.entries(values).map(([column, value]) => sql`cast(${value} as text) as ${sql.ref(column)}`))})`;

onEachEngine((services) => {
  test('SQL gives every state the availability that the function gives it', async () => {
    const seen = new Set();
    const agree = fc.asyncProperty(fc.noBias(state), async ({ asset, snapshot }) => {
      const { rows } = await sql`select ${availabilityInSql(NOW)} as answer
        from ${rowOf(asset)} as assets, ${rowOf(snapshot ?? NO_SNAPSHOT)} as snapshots`.execute(
        services.catalog.db,
      );
      expect(rows[0].answer).toBe(availability({ asset, snapshot }, NOW));
      seen.add(rows[0].answer);
    });
    await fc.assert(agree, { seed: 1, numRuns: 300 });
    expect([...seen].sort()).toEqual(AVAILABILITIES.toSorted());
  });
});
