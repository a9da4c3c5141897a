import type { Db } from '../../storage/catalog/catalog.ts';
import { RUN_HAS_STEPS_LEFT } from '../../storage/catalog/conditions.ts';

/** Counts the runs of a priority that have steps to do. Runs waiting for a person do not count. */
export async function countBusy(db: Db, priority: number): Promise<number> {
  const { count } = await db
    .selectFrom('versions')
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where('priority', '=', priority)
    .where(RUN_HAS_STEPS_LEFT)
    .executeTakeFirstOrThrow();
  return count;
}
