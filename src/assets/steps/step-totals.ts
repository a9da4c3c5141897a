import { randomInt } from 'node:crypto';
import { sql } from 'kysely';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import type { Step } from '../../storage/catalog/tables.ts';
import type { VersionRecord } from '../records/records.ts';

/** Counters are spread over rows, so that workers on Postgres seldom wait for each other. */
const SHARDS = 8;
const COUNTERS = ['finished', 'failed', 'retries', 'waitMs', 'workMs'] as const;

/** A step's rate is taken over at most this long. */
export const RATE_WINDOW_MS = 300_000;

/** Names the ten seconds around a time. These periods give the current rate, and sort after all others. */
export function recentPeriod(time = now()): string {
  return `recent ${time.slice(0, 18)}0Z`;
}

const shards = new WeakMap<Db, number>();

/** A transaction keeps to one shard, so that two of them cannot wait for each other. */
export function shardOf({ db, engine }: Tx): number {
  const shard = shards.get(db) ?? (engine.name === 'postgres' ? randomInt(SHARDS) : 0);
  shards.set(db, shard);
  return shard;
}

/**
 * Adds a step that has just ended to the all-time and hourly totals, so that statistics never have
 * to scan history.
 */
export async function countStep(
  tx: Tx,
  { version, steps }: VersionRecord,
  step: Step,
): Promise<void> {
  const startedAt = Date.parse(step.startedAt ?? now());
  const earlier = steps.filter((other) => other !== step).map(({ finishedAt }) => finishedAt ?? '');
  const readyAt = Date.parse([version.runStartedAt, ...earlier].sort().at(-1) ?? '');
  const isFinished = step.state !== 'failed';
  const values = {
    step: step.name,
    shard: shardOf(tx),
    finished: isFinished ? 1 : 0,
    failed: isFinished ? 0 : 1,
    retries: Math.max(0, Math.min(step.latestAttempt, step.attempts) - 1),
    waitMs: isFinished ? Math.max(0, startedAt - readyAt) : 0,
    workMs: isFinished ? Date.now() - startedAt : 0,
  };
  const sums = COUNTERS.map((name) => [
    name,
    sql`${sql.ref(`stepTotals.${name}`)} + ${values[name]}`,
  ]);
  await tx.db
    .insertInto('stepTotals')
    .values(['all', now().slice(0, 13), recentPeriod()].map((period) => ({ period, ...values })))
    .onConflict((conflict) =>
      conflict.columns(['period', 'step', 'shard']).doUpdateSet(Object.fromEntries(sums) as object),
    )
    .execute();
}

export type StepTotals = (step: string) => Record<(typeof COUNTERS)[number], number>;

export async function allTimeTotals(db: Db): Promise<StepTotals> {
  const rows = await db.selectFrom('stepTotals').selectAll().where('period', '=', 'all').execute();
  return (name) => {
    const own = rows.filter(({ step }) => step === name);
    return Object.fromEntries(
      COUNTERS.map((counter) => [counter, own.reduce((sum, shard) => sum + shard[counter], 0)]),
    ) as ReturnType<StepTotals>;
  };
}
