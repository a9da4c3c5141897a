import { sql } from 'kysely';
import { z } from 'zod';
import { stepOrder } from '../assets/steps/custom-steps.ts';
import { allTimeTotals } from '../assets/steps/step-totals.ts';
import { destinationsOf } from '../outlets/publishing/config.ts';
import { now, type Db, type Tx } from '../storage/catalog/catalog.ts';
import { readMarker, writeMarker } from '../storage/catalog/markers.ts';
import { PRIORITY } from '../storage/catalog/outbox.ts';
import type { AssetStatus } from '../storage/catalog/tables.ts';
import { busyWork, openSteps, type Busy } from './busy-work.ts';
import { countFailed, retriedOnTargets } from './failures.ts';
import type { Config } from './services.ts';
import { secondsLeftInQueue } from './time-left.ts';

const figures = {
  queued: z.int(),
  active: z.int(),
  waiting: z.int().describe("For a person, or for a step's callback"),
  finished: z.int(),
  failed: z.int().describe('And not yet retried'),
  retrying: z.int().describe('Their last attempt failed, and they are being tried again'),
  retries: z.int().describe('Attempts after the first, also of steps that have not ended'),
  meanWaitMs: z.int().nullable(),
  meanProcessingMs: z.int().nullable(),
  oldest: z.string().nullable().describe('When the run of the oldest queued or active item began'),
};

export const queueSchema = z.object({
  paused: z.boolean(),
  ...figures,
  planned: z.int().describe('Of the queued, those of imports and jobs'),
  secondsLeft: z
    .int()
    .nullable()
    .describe(
      'Until nothing is queued, with all that imports and jobs have yet to send, at the recent rate. Null if that is not known',
    ),
  steps: z.array(z.object({ name: z.string(), ...figures })),
  targets: z.array(
    z.object({
      name: z.string(),
      deferred: z.int(),
      queued: z.int(),
      active: z.int(),
      failed: z.int(),
    }),
  ),
  throughput: z
    .array(z.object({ hour: z.string(), assets: z.int() }))
    .describe('Processed in each of the last 24 hours'),
});
export type Queue = z.output<typeof queueSchema>;

const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

export async function queueStatistics(
  db: Db,
  config: Pick<Config, 'customSteps' | 'publish' | 'delivery'>,
): Promise<Queue> {
  const { customSteps } = config;
  const targets = [...destinationsOf(config).keys()];
  const busy = await busyWork(db, customSteps);
  const totals = await allTimeTotals(db);
  const waiting = await countWith(db, 'awaiting_approval');
  const failures = await countFailed(db);
  const unfinished = await openSteps(db);
  const onTargets = await retriedOnTargets(db, targets);
  const paused = await isPaused(db);
  const failedAt = (name: string): number =>
    sum(failures.filter(({ step }) => step === name).map(({ assets }) => assets));

  const open = (rows: Busy[]): Pick<Queue, 'queued' | 'active' | 'oldest'> => ({
    queued: sum(
      rows.filter(({ isActive, isWaiting }) => !isActive && !isWaiting).map(({ count }) => count),
    ),
    active: sum(rows.filter(({ isActive }) => isActive).map(({ count }) => count)),
    oldest: rows.map(({ oldest }) => oldest).sort()[0] ?? null,
  });
  const steps = stepOrder(customSteps)
    .filter((name) => name !== 'publish')
    .map((name) => {
      const { finished, retries, waitMs, workMs } = totals(name);
      const own = unfinished.filter((row) => row.name === name);
      return {
        name,
        ...open(busy.filter((row) => row.name === name)),
        waiting:
          name === 'approve'
            ? waiting
            : sum(
                busy.filter((row) => row.name === name && row.isWaiting).map(({ count }) => count),
              ),
        finished,
        failed: failedAt(name),
        retrying: sum(own.filter(({ cause }) => cause !== null).map(({ count }) => count)),
        retries: retries + sum(own.map((row) => row.retries)),
        meanWaitMs: finished > 0 ? Math.round(waitMs / finished) : null,
        meanProcessingMs: finished > 0 ? Math.round(workMs / finished) : null,
      };
    });

  // The approve step is time spent waiting for people, so it does not count as processing time.
  const machineSteps = steps.filter(({ name }) => name !== 'approve');
  const finished = totals('mapTaxonomy').finished;
  const perAsset = (mean: 'meanWaitMs' | 'meanProcessingMs'): number | null =>
    finished > 0
      ? Math.round(sum(machineSteps.map((step) => (step[mean] ?? 0) * step.finished)) / finished)
      : null;
  return {
    paused,
    ...open(busy),
    planned: open(busy.filter(({ priority }) => priority === PRIORITY.bulk)).queued,
    secondsLeft: paused ? null : await secondsLeftInQueue(db, unfinished, open(busy).oldest),
    waiting,
    finished,
    failed: sum(failures.map(({ assets }) => assets)),
    retrying:
      sum(steps.map(({ retrying }) => retrying)) + sum(onTargets.map(({ assets }) => assets)),
    retries: sum(steps.map(({ retries }) => retries)),
    meanWaitMs: perAsset('meanWaitMs'),
    meanProcessingMs: perAsset('meanProcessingMs'),
    steps,
    targets: await targetBacklogs(db, targets),
    throughput: await throughput(db),
  };
}

export async function isPaused(db: Db): Promise<boolean> {
  return (await readMarker(db, 'paused')) === 'yes';
}

/** The pace of each import and job is measured afresh, since the time of a pause says nothing about it. */
export async function setPaused({ db }: Tx, paused: boolean): Promise<void> {
  await writeMarker(db, 'paused', paused ? 'yes' : 'no');
  await db
    .updateTable('imports')
    .set((eb) => ({ resumedAt: now(), resumedFrom: eb.ref('cursor') }))
    .where('state', '=', 'running')
    .execute();
  await db
    .updateTable('jobs')
    .set({ resumedAt: now(), resumedFrom: sql`changed + passed_over - unfinished` })
    .where('finishedAt', 'is', null)
    .execute();
}

async function countWith(db: Db, status: AssetStatus): Promise<number> {
  const { count } = await db
    .selectFrom('assets')
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where('status', '=', status)
    .where('deletedAt', 'is', null)
    .executeTakeFirstOrThrow();
  return count;
}

async function targetBacklogs(db: Db, names: string[]): Promise<Queue['targets']> {
  if (names.length === 0) return [];
  const rows = await db
    .selectFrom('publications')
    .select((eb) => ['target', 'state', eb.fn.countAll<number>().as('count')])
    .where('target', 'in', names)
    .where('state', 'in', ['deferred', 'queued', 'started', 'failed'])
    .groupBy(['target', 'state'])
    .execute();
  return names.map((name) => {
    const count = (state: string): number =>
      rows.find((row) => row.target === name && row.state === state)?.count ?? 0;
    return {
      name,
      deferred: count('deferred'),
      queued: count('queued'),
      active: count('started'),
      failed: count('failed'),
    };
  });
}

async function throughput(db: Db): Promise<Queue['throughput']> {
  const hours = Array.from({ length: 24 }, (_, index) =>
    now((index - 23) * 3_600_000).slice(0, 13),
  );
  const rows = await db
    .selectFrom('stepTotals')
    .select(['period', 'finished'])
    .where('period', 'in', hours)
    .where('step', '=', 'mapTaxonomy')
    .execute();
  return hours.map((hour) => ({
    hour: `${hour}:00:00Z`,
    assets: sum(rows.filter(({ period }) => period === hour).map(({ finished }) => finished)),
  }));
}
