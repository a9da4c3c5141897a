import { now, type Db } from '../catalog/catalog.ts';
import type { Config } from '../config/schema.ts';
import { QUEUES, type Queue } from '../pipeline/step-options.ts';

// Workers sign in to the catalog while they poll. Temporal's own list keeps the dead for minutes.

export const SIGN_IN_EVERY_MS = 5000;
const GONE_AFTER_MS = 3 * SIGN_IN_EVERY_MS;

export async function signIn(db: Db, id: string, queues: readonly Queue[]): Promise<void> {
  const seenAt = now();
  await db
    .insertInto('workers')
    .values({ id, queues: queues.join(), seenAt })
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ seenAt }))
    .execute();
}

export async function signOut(db: Db, id: string): Promise<void> {
  await db
    .deleteFrom('workers')
    .where((eb) => eb('id', '=', id).or('seenAt', '<', now(-GONE_AFTER_MS)))
    .execute();
}

/** The task queues that this configuration needs, and that no worker polls. */
export async function unpolledQueues(db: Db, config: Config): Promise<Queue[]> {
  const workers = await db
    .selectFrom('workers')
    .select('queues')
    .where('seenAt', '>=', now(-GONE_AFTER_MS))
    .execute();
  const polled = workers.flatMap(({ queues }) => queues.split(','));
  return QUEUES.filter((queue) => isNeeded(queue, config) && !polled.includes(queue));
}

export function isNeeded(queue: Queue, config: Config): boolean {
  if (queue === 'imports') return config.feeds.size > 0;
  return queue !== 'publishing' || config.publish.size > 0;
}
