import { sql } from 'kysely';
import type { Tx } from '../../storage/catalog/catalog.ts';
import type { Step } from '../../storage/catalog/tables.ts';
import type { AssetState } from '../records/state.ts';

/** The failures that an operator still has to deal with. */
function standingFailures({ asset, records }: AssetState): Step[] {
  if (asset.deletedAt || asset.status === 'cancelled' || asset.status === 'retired') return [];
  return records
    .filter(({ version }) => [asset.arrival, asset.incoming].includes(version.arrival))
    .flatMap(({ steps }) => steps.filter(({ state }) => state === 'failed'));
}

/** Keeps the totals in step with a change to an asset, so that statistics never have to count failures. */
export async function countFailures(
  { db }: Tx,
  before: AssetState,
  after: AssetState,
): Promise<void> {
  const [earlier, later] = [standingFailures(before), standingFailures(after)];
  const keyOf = ({ name, cause }: Step): string => `${name} ${cause}`;
  const distinct = new Map([...earlier, ...later].map((step) => [keyOf(step), step]));
  for (const [key, { name: step, cause }] of distinct) {
    const countIn = (steps: Step[]): number => steps.filter((it) => keyOf(it) === key).length;
    const change = countIn(later) - countIn(earlier);
    if (change === 0) continue;
    const total = await db
      .insertInto('failureTotals')
      .values({ step, cause: cause ?? '', assets: change })
      .onConflict((conflict) =>
        conflict
          .columns(['step', 'cause'])
          .doUpdateSet({ assets: sql`failure_totals.assets + ${change}` }),
      )
      .returningAll()
      .executeTakeFirstOrThrow();
    if (total.assets <= 0)
      await db
        .deleteFrom('failureTotals')
        .where('step', '=', step)
        .where('cause', '=', total.cause)
        .execute();
  }
}
