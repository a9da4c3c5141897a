import { v7 as uuid } from 'uuid';
import { type Failure, countFailure } from '../../assets/runs/retry-budget.ts';
import type { StepOptions } from '../../assets/steps/step-options.ts';
import { messageOf } from '../../platform/errors.ts';
import { installedFile } from '../../platform/installation.ts';
import { ProcessPool } from '../../platform/isolation/process-pool.ts';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { writeEntry } from '../../storage/catalog/journal.ts';
import { readMarker } from '../../storage/catalog/markers.ts';
import type { ImportRow } from '../../storage/catalog/tables.ts';
import type { Services } from '../services.ts';
import { noCounts } from './counts.ts';
import { feedNamed, finishImport, updateImport } from './imports.ts';
import type { Plan } from './planning/plan.ts';
import type { PlannerService } from './planning/planner-process.ts';

const PLANNING_TIMEOUT_MS = 12 * 3_600_000;

/** Reads the feed in a child process, so that its memory is returned to the system afterwards. */
export async function makePlan(
  { catalog, config, settings }: Services,
  row: ImportRow,
  signal: AbortSignal,
  onRead: (records: number) => void,
): Promise<Plan> {
  const feed = feedNamed(config, row.feed);
  const earlierSourceCounts = await lastSourceCounts(catalog.db, row.feed);
  const pool = new ProcessPool<PlannerService>({
    script: installedFile('dist/src/sources/feeds/planning/planner-process.js'),
    size: 1,
  });
  const job = { planId: uuid(), row, config, feed, earlierSourceCounts, settings };
  const onProgress = (records: unknown): void => onRead(records as number);
  return pool
    .call('plan', job, { timeoutMs: PLANNING_TIMEOUT_MS, signal, onProgress })
    .finally(() => pool.close());
}

export async function lastSourceCounts(db: Db, feed: string): Promise<Plan['sourceCounts']> {
  const marker = await readMarker(db, `sources ${feed}`);
  return JSON.parse(marker ?? '{}') as Plan['sourceCounts'];
}

/** Makes this the import's plan, and deletes the rows that interrupted attempts wrote. */
export async function adoptPlan(tx: Tx, row: ImportRow, plan: Plan): Promise<void> {
  for (const table of ['importChunks', 'importItems'] as const) {
    await tx.db
      .deleteFrom(table)
      .where('importId', '=', row.id)
      .where('planId', '!=', plan.id)
      .execute();
  }
  const { unchanged, obsolete, rejected } = plan.counts;
  const counts = { ...noCounts(), unchanged, obsolete, rejected };
  await updateImport(tx, row, { plan, counts, error: null, resumedAt: now() });
  if (row.options.dryRun) return finishImport(tx, row, 'done');
  if (plan.holdReasons.length === 0) return;
  await updateImport(tx, row, { state: 'held' });
  await writeEntry(tx, 'stalled', row.id, {
    feed: row.feed,
    state: 'held',
    reasons: plan.holdReasons,
  });
}

/** How many attempts to read a feed may be lost because their worker died. */
const MOST_LOST_ATTEMPTS = 6;

const NOTHING_SPENT = { failures: 0, outages: 0, unreachableSince: null };

/** An attempt counts as lost until it reports. Temporal's own count includes those that a worker left to others. */
export function beginReading(tx: Tx, row: ImportRow): Promise<void> {
  const lost = (row.spent?.lost ?? 0) + 1;
  return updateImport(tx, row, { spent: { ...NOTHING_SPENT, ...row.spent, lost } });
}

export function hasLostTooOften({ spent }: ImportRow): boolean {
  return (spent?.lost ?? 0) >= MOST_LOST_ATTEMPTS;
}

/**
 * Records a failure to read the feed, with the same retry budgets as a download of one of its
 * files.
 */
export async function failPlanning(
  tx: Tx,
  row: ImportRow,
  cause: unknown,
  options: StepOptions,
): Promise<Failure> {
  const { spent, ...charged } = countFailure(
    row.spent ?? NOTHING_SPENT,
    cause,
    options,
    Date.now(),
  );
  const reason = messageOf(cause);
  await updateImport(tx, row, { spent, error: reason });
  if (charged.retryInMs === undefined) await finishImport(tx, row, 'failed', reason);
  return { reason, cause, ...charged };
}
