import { sql } from 'kysely';
import { z } from 'zod';
import { causeOf } from '../assets/steps/failure-cause.ts';
import type { Db } from '../storage/catalog/catalog.ts';
import { IS_STILL_PUBLIC } from '../storage/catalog/conditions.ts';
import { openSteps } from './busy-work.ts';

const MOST_GROUPS = 200;

export const failureGroupSchema = z.object({
  step: z.string(),
  cause: z.string().describe('Also a filter, to retry or cancel those that have stopped'),
  assets: z.int(),
  isRetrying: z
    .literal(true)
    .optional()
    .describe('Their last attempt failed, and Millrace is still trying by itself'),
});
export type FailureGroup = z.output<typeof failureGroupSchema>;

function commonestFirst(groups: FailureGroup[]): FailureGroup[] {
  return groups.sort((one, other) => other.assets - one.assets).slice(0, MOST_GROUPS);
}

/** What is failing: overdue removals, then what has stopped, and then what is still being tried. */
export async function failureGroups(db: Db, targets: string[] = []): Promise<FailureGroup[]> {
  const publications = db
    .selectFrom('publications')
    .select((eb) => [
      sql.lit('publish').as('step'),
      'cause',
      eb.fn.count<number>('assetId').distinct().as('assets'),
    ])
    .groupBy('cause')
    .limit(MOST_GROUPS)
    .$castTo<FailureGroup>();
  const stillPublic = await publications.where(IS_STILL_PUBLIC).execute();
  const inPublishing = await publications.where('state', '=', sql.lit('failed')).execute();
  const inSteps = await db
    .selectFrom('failureTotals')
    .selectAll()
    .orderBy('assets', 'desc')
    .limit(MOST_GROUPS)
    .execute();
  const retrying = (await openSteps(db)).flatMap(({ name, cause, count }) =>
    cause === null ? [] : { step: name, cause, assets: count, isRetrying: true as const },
  );
  return [
    ...stillPublic,
    ...commonestFirst([...inSteps, ...inPublishing]),
    ...commonestFirst([...retrying, ...(await retriedOnTargets(db, targets))]),
  ];
}

/** Only a window of each target's backlog is started, so these are few. */
export async function retriedOnTargets(db: Db, targets: string[]): Promise<FailureGroup[]> {
  const rows = await db
    .selectFrom('publications')
    .select(['assetId', 'error'])
    .where('target', 'in', ['', ...targets])
    .where('state', '=', 'started')
    .where('error', 'is not', null)
    .where((eb) => eb.not(eb.parens(IS_STILL_PUBLIC)))
    .execute();
  const byCause = new Map<string, Set<string>>();
  for (const { assetId, error } of rows) {
    const cause = causeOf(error ?? '');
    byCause.set(cause, (byCause.get(cause) ?? new Set<string>()).add(assetId));
  }
  return [...byCause].map(([cause, { size }]) => ({
    step: 'publish',
    cause,
    assets: size,
    isRetrying: true,
  }));
}

/** How many assets have stopped at each step, `publish` included. */
export async function countFailed(db: Db): Promise<{ step: string; assets: number }[]> {
  // Each part reads an index of its own.
  const { rows } = await sql<{ step: string; assets: number }>`
    select step, sum(assets) as assets from failure_totals group by step
    union all select 'publish', count(distinct asset_id) from publications where state = 'failed'
    union all select 'publish', count(distinct asset_id) from publications where ${IS_STILL_PUBLIC}`.execute(
    db,
  );
  return rows;
}
