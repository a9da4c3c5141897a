import { queuesOf } from '../assets/steps/queues.ts';
import type { ModelStatus } from '../processing/tagging/tagger.ts';
import { now, type Db } from '../storage/catalog/catalog.ts';
import type { Config } from './services.ts';
import { destinationsOf } from '../outlets/publishing/config.ts';

// Each server, and each worker that has reached Temporal, records a heartbeat in the catalog.

export const HEARTBEAT_MS = 5000;
const GONE_AFTER_MS = 3 * HEARTBEAT_MS;

export interface ProcessReport {
  /** Its role, its host and its process id. */
  name: string;
  /** Those that it polls. A server has none. */
  queues: readonly string[];
  model?: ModelStatus;
  /** Why it leaves a feed, a step, a target or the lookup to others. */
  lacks: Record<string, string>;
  /** The version of the rules that it follows. */
  version: number;
  hasOlderFile: boolean;
  checksums: Record<string, string>;
}

export async function recordHeartbeat(db: Db, id: string, report: ProcessReport): Promise<void> {
  const news = { seenAt: now(), report };
  await db
    .insertInto('processes')
    .values({ id, ...news })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(news))
    .execute();
}

export async function forgetProcess(db: Db, id: string): Promise<void> {
  await db
    .deleteFrom('processes')
    .where((eb) => eb('id', '=', id).or('seenAt', '<', now(-GONE_AFTER_MS)))
    .execute();
}

export async function liveProcesses(db: Db): Promise<ProcessReport[]> {
  const live = db
    .selectFrom('processes')
    .select('report')
    .where('seenAt', '>=', now(-GONE_AFTER_MS));
  return (await live.orderBy('id').execute()).map(({ report }) => report);
}

/** The task queues that this configuration needs, and that no worker polls. */
export async function unpolledQueues(db: Db, config: Config): Promise<string[]> {
  const polled = (await liveProcesses(db)).flatMap(({ queues }) => queues);
  return queuesOf(config).filter((queue) => isNeeded(queue, config) && !polled.includes(queue));
}

export function isNeeded(queue: string, config: Config): boolean {
  if ([...config.customSteps.values()].some((step) => step.queue === queue)) return true;
  if (queue === 'steps') return false;
  if (queue === 'imports') return config.feeds.size > 0;
  return queue !== 'publishing' || destinationsOf(config).size > 0;
}

/** The names in `--queues` whose workers serve a feed, a step, a target or the lookup. */
export function queuesServing(owner: string, { customSteps }: Config): string[] {
  const [section, name = ''] = owner.split('.');
  if (section === 'customSteps') return [customSteps.get(name)?.queue ?? 'steps'];
  if (section === 'feeds') return ['imports', 'fetching'];
  return [section === 'lookup' ? 'fetching' : 'publishing'];
}
