import {
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type Client,
  type ScheduleOptions,
} from '@temporalio/client';
import { taskQueueOf } from '../../assets/steps/step-options.ts';
import { messageOf } from '../../platform/errors.ts';
import type { Temporal } from '../../platform/temporal/connection.ts';
import { scheduleSpecOf } from '../../sources/feeds/schedule.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { readMarker, writeMarker } from '../../storage/catalog/markers.ts';
import type { Config } from '../config/schema.ts';
import type { Services } from '../services.ts';

/** Makes Temporal's Schedules follow the configuration. */
export async function syncSchedules(
  { catalog, config }: Services,
  temporal: Temporal,
): Promise<void> {
  const wanted = [housekeepingSchedule(config), ...feedSchedules(config)];
  const ids = wanted.map(({ scheduleId }) => scheduleId);
  await removeUnwanted(catalog.db, 'schedules', ids, (id) =>
    temporal.call((client) => remove(client, id)),
  );
  const results = await Promise.allSettled(
    wanted.map((it) => temporal.call((client) => upsert(client, it))),
  );
  for (const [index, result] of results.entries()) {
    if (result.status === 'fulfilled') continue;
    const { cause } = result.reason as Error;
    throw new Error(`${ids[index]}: ${messageOf(cause ?? result.reason)}`);
  }
}

/** Temporal's own lists lag, so the catalog remembers which ids are ours. */
export async function removeUnwanted(
  db: Db,
  marker: 'schedules' | 'watchers',
  wanted: string[],
  removeOne: (id: string) => Promise<void>,
): Promise<void> {
  const earlier = JSON.parse((await readMarker(db, marker)) ?? '[]') as string[];
  for (const id of earlier.filter((each) => !wanted.includes(each))) await removeOne(id);
  await writeMarker(db, marker, JSON.stringify(wanted));
}

function housekeepingSchedule(config: Config): ScheduleOptions {
  const [taskQueue, args] = [taskQueueOf(config, 'workflows'), [taskQueueOf(config, 'jobs')]];
  return {
    scheduleId: `${config.queuePrefix}-housekeeping`,
    spec: { intervals: [{ every: '1 hour' }] },
    action: { type: 'startWorkflow', workflowType: 'housekeeping', args, taskQueue },
    policies: { overlap: 'SKIP', catchupWindow: '1 hour' },
  };
}

/**
 * Runs housekeeping now. If it is already running, it runs once more afterwards, because the
 * current run may have missed the new work.
 */
export async function triggerHousekeeping(client: Client, config: Config): Promise<void> {
  const schedule = housekeepingSchedule(config);
  try {
    await client.schedule.getHandle(schedule.scheduleId).trigger('BUFFER_ONE');
  } catch (error) {
    if (!(error instanceof ScheduleNotFoundError)) throw error;
    await client.schedule.create({ ...schedule, state: { triggerImmediately: true } });
  }
}

function feedSchedules(config: Config): ScheduleOptions[] {
  return [...config.feeds].flatMap(([name, { schedule }]): ScheduleOptions[] => {
    if (!schedule) return [];
    const taskQueue = taskQueueOf(config, 'workflows');
    return [
      {
        scheduleId: `${config.queuePrefix}-feed-${name}`,
        spec: scheduleSpecOf(schedule, config.timeZone),
        action: { type: 'startWorkflow', workflowType: 'scheduledImport', args: [name], taskQueue },
        // After a long outage one run catches up, since each reads the whole feed.
        policies: { overlap: 'SKIP', catchupWindow: '1 day' },
      },
    ];
  });
}

async function upsert(client: Client, options: ScheduleOptions): Promise<void> {
  try {
    await client.schedule.create(options);
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    const { spec, action, policies } = options;
    await client.schedule
      .getHandle(options.scheduleId)
      .update(({ state }) => ({ spec, action, policies, state }));
  }
}

async function remove(client: Client, id: string): Promise<void> {
  try {
    await client.schedule.getHandle(id).delete();
  } catch (error) {
    if (!(error instanceof ScheduleNotFoundError)) throw error;
  }
}
