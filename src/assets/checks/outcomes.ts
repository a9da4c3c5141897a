import { sql } from 'kysely';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { shardOf } from '../steps/step-totals.ts';

export const OUTCOMES = [
  'approvedByRule',
  'approvedByPerson',
  'rejectedByCheck',
  'rejectedByPerson',
  'sentToReview',
  'right',
  'wrong',
] as const;

/** One thing that became of a source's file. `failed` counts for one check, beside the file's own outcome. */
export interface Outcome {
  source: string;
  outcome: (typeof OUTCOMES)[number] | `failed ${string}`;
}

/** Adds to the day's totals, so that no report has to scan the assets. */
export async function countOutcome(tx: Tx, outcome: Outcome): Promise<void> {
  await tx.db
    .insertInto('reviewTotals')
    .values({ ...outcome, day: now().slice(0, 10), shard: shardOf(tx), count: 1 })
    .onConflict((conflict) =>
      conflict
        .columns(['source', 'day', 'outcome', 'shard'])
        .doUpdateSet({ count: sql`review_totals.count + 1` }),
    )
    .execute();
}

export type Day = Record<(typeof OUTCOMES)[number], number> & {
  day: string;
  failedChecks: Record<string, number>;
};

/** A source's totals for each day in UTC on which anything happened, the earliest first. */
export async function daysOf(db: Db, source: string): Promise<Day[]> {
  const rows = await db
    .selectFrom('reviewTotals')
    .selectAll()
    .where('source', '=', source)
    .orderBy('day')
    .execute();
  const days = new Map<string, Map<string, number>>();
  for (const { day, outcome, count } of rows) {
    const totals = days.get(day) ?? new Map<string, number>();
    days.set(day, totals.set(outcome, (totals.get(outcome) ?? 0) + count));
  }
  return [...days].map(([day, totals]) => ({
    day,
    ...(Object.fromEntries(OUTCOMES.map((it) => [it, totals.get(it) ?? 0])) as Record<
      (typeof OUTCOMES)[number],
      number
    >),
    failedChecks: Object.fromEntries(
      [...totals]
        .filter(([it]) => it.startsWith('failed '))
        .map(([it, count]) => [it.slice('failed '.length), count]),
    ),
  }));
}
