import { queuesOf } from '../assets/steps/step-options.ts';
import type { ModelStatus } from '../processing/tagging/tagger.ts';
import { now, type Db } from '../storage/catalog/catalog.ts';
import type { Tables } from '../storage/catalog/tables.ts';
import type { Config } from './services.ts';

// While a worker polls Temporal, it records a heartbeat in the catalog.

export const WORKER_HEARTBEAT_MS = 5000;
const GONE_AFTER_MS = 3 * WORKER_HEARTBEAT_MS;

export async function recordWorkerHeartbeat(
  db: Db,
  id: string,
  queues: readonly string[],
  model?: ModelStatus,
): Promise<void> {
  const news = { seenAt: now(), modelStatus: model ?? null };
  await db
    .insertInto('workers')
    .values({ id, queues: queues.join(), ...news })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(news))
    .execute();
}

export async function forgetWorker(db: Db, id: string): Promise<void> {
  await db
    .deleteFrom('workers')
    .where((eb) => eb('id', '=', id).or('seenAt', '<', now(-GONE_AFTER_MS)))
    .execute();
}

export function liveWorkers(db: Db): Promise<Tables['workers'][]> {
  return db.selectFrom('workers').selectAll().where('seenAt', '>=', now(-GONE_AFTER_MS)).execute();
}

/** The task queues that this configuration needs, and that no worker polls. */
export async function unpolledQueues(db: Db, config: Config): Promise<string[]> {
  const polled = (await liveWorkers(db)).flatMap(({ queues }) => queues.split(','));
  return queuesOf(config).filter((queue) => isNeeded(queue, config) && !polled.includes(queue));
}

export function isNeeded(queue: string, config: Config): boolean {
  if ([...config.customSteps.values()].some((step) => step.queue === queue)) return true;
  if (queue === 'steps') return false;
  if (queue === 'imports') return config.feeds.size > 0;
  return queue !== 'publishing' || config.publish.size > 0;
}
