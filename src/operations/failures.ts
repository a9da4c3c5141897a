import { sql, type SqlBool } from 'kysely';
import { z } from 'zod';
import type { Db } from '../storage/catalog/catalog.ts';
import { IS_STILL_PUBLIC } from '../storage/catalog/conditions.ts';

export const failureGroupSchema = z.object({
  step: z.string(),
  cause: z.string().describe('Also a filter, to retry or cancel them all'),
  assets: z.int(),
});
export type FailureGroup = z.output<typeof failureGroupSchema>;

/** What has failed: overdue removals first, and then the commonest causes. */
export async function failureGroups(db: Db): Promise<FailureGroup[]> {
  const publications = db
    .selectFrom('publications')
    .select((eb) => [
      sql.lit('publish').as('step'),
      'cause',
      eb.fn.count<number>('assetId').distinct().as('assets'),
    ])
    .groupBy('cause')
    .limit(200)
    .$castTo<FailureGroup>();
  const stillPublic = await publications.where(IS_STILL_PUBLIC).execute();
  const inPublishing = await publications.where('state', '=', sql.lit('failed')).execute();
  const inSteps = await db
    .selectFrom('steps')
    .crossJoin('assets')
    .select((eb) => ['name as step', 'cause', eb.fn.countAll<number>().as('assets')])
    .where('state', '=', sql.lit('failed'))
    .whereRef('assets.id', '=', 'steps.assetId')
    .where(sql<SqlBool>`steps.arrival in (assets.arrival, assets.incoming)`)
    .where('deletedAt', 'is', null)
    .where('assets.status', 'not in', ['cancelled', 'retired'])
    .groupBy(['name', 'cause'])
    .orderBy(sql`count(*)`, 'desc')
    .limit(200)
    .$castTo<FailureGroup>()
    .execute();
  const others = [...inSteps, ...inPublishing].sort((one, other) => other.assets - one.assets);
  return [...stillPublic, ...others];
}
