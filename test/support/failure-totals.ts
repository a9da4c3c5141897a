import { expect } from '@jest/globals';

/** Compares the totals that are kept with a count of the failed steps, and returns how many there are. */
export async function expectTrueFailureTotals(db) {
  const counted = await db
    .selectFrom('steps')
    .innerJoin('assets', 'assets.id', 'steps.assetId')
    .select((eb) => ['name as step', 'cause', eb.fn.countAll().as('assets')])
    .where('state', '=', 'failed')
    .where((eb) => eb('steps.arrival', 'in', [eb.ref('assets.arrival'), eb.ref('incoming')]))
    .where('deletedAt', 'is', null)
    .where('status', 'not in', ['cancelled', 'retired'])
    .groupBy(['name', 'cause'])
    .execute();
  const kept = await db.selectFrom('failureTotals').selectAll().execute();
  const lines = (rows) =>
    rows.map(({ step, cause, assets }) => `${assets} ${step} ${cause}`).sort();
  expect(lines(kept)).toEqual(lines(counted));
  return counted.reduce((sum, { assets }) => sum + assets, 0);
}
