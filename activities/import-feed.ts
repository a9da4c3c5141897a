import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import type { Failure } from '../src/assets/runs/retry-budget.ts';
import { PermanentError, Refusal } from '../src/platform/errors.ts';
import { applyNext } from '../src/sources/feeds/apply.ts';
import { withTotal } from '../src/sources/feeds/counts.ts';
import { plannedCountsOf } from '../src/sources/feeds/describe-import.ts';
import {
  findImport,
  finishImport,
  importWorkflowId,
  lockImport,
  requestImport,
  updateImport,
} from '../src/sources/feeds/imports.ts';
import {
  adoptPlan,
  beginReading,
  failPlanning,
  hasLostTooOften,
  makePlan,
} from '../src/sources/feeds/plan-import.ts';
import { isRepeatedFiring } from '../src/sources/feeds/schedule.ts';
import {
  watchedSourcesOf,
  importIfChanged,
  pauseBetweenListings,
} from '../src/sources/feeds/watch.ts';
import type { ImportRun, Summary } from '../workflows/contract.ts';
import { reportFailure } from './plumbing/failures.ts';
import type { ShowProgress } from './plumbing/heartbeat.ts';
import { guardOfRuns, takeTurn } from './plumbing/long-work.ts';
import { leaveToOthersIfLacking, type WorkerServices } from './plumbing/worker-services.ts';

/** One activity applies changes for this long, which keeps the workflow's history short. */
const TURN_MS = 60_000;
const WATCH_TURN_MS = 3_600_000;

const whileRunning = guardOfRuns(
  (tx, { importId }: ImportRun) => lockImport(tx, importId),
  (row) => withTotal(plannedCountsOf(row) ?? row.counts),
  importWorkflowId,
);

export async function planImport(
  services: WorkerServices,
  run: ImportRun,
  show: ShowProgress,
): Promise<Summary> {
  const { catalog, config, log } = services;
  const { cancellationSignal: signal } = Context.current();
  const summary = await whileRunning(catalog, run);
  const row = await findImport(catalog.db, run.importId);
  if (summary.hasStopped || row.plan) return summary;
  leaveToOthersIfLacking(services, `feeds.${row.feed}`);

  function onRead(recordsRead: number): void {
    show(`${recordsRead} records read`);
    // Keep reading even if the progress cannot be saved.
    whileRunning(catalog, run, (tx, it) => updateImport(tx, it, { recordsRead })).catch(() => {});
  }

  await whileRunning(catalog, run, beginReading);
  try {
    if (hasLostTooOften(row)) throw new PermanentError('Its worker died on every attempt.');
    const plan = await makePlan(services, row, signal, onRead);
    return await whileRunning(catalog, run, async (tx, it) => it.plan ?? adoptPlan(tx, it, plan));
  } catch (error) {
    if (signal.aborted) throw error;
    let failure: Failure | undefined;
    const after = await whileRunning(catalog, run, async (tx, it) => {
      // A newer attempt may have read the feed meanwhile.
      if (!it.plan) failure = await failPlanning(tx, it, error, config.steps.fetch);
    });
    if (!failure) return after;
    throw reportFailure(log, failure, { feed: row.feed });
  }
}

export function advanceImport(
  services: WorkerServices,
  run: ImportRun,
  show: ShowProgress,
): Promise<Summary> {
  const { catalog, config, stopping } = services;
  return takeTurn(TURN_MS, stopping, async () => {
    let hadRoom = false;
    const summary = await whileRunning(catalog, run, async (tx, row) => {
      if (!config.feeds.has(row.feed))
        return finishImport(tx, row, 'failed', 'The feed is no longer configured.');
      hadRoom = row.plan !== null && (await applyNext(tx, services, row, row.plan));
      show(`${row.cursor} of ${row.plan?.changes} changes applied`);
    });
    return { summary, hadRoom };
  });
}

export function cancelImport({ catalog }: WorkerServices, run: ImportRun): Promise<Summary> {
  return whileRunning(catalog, run, (tx, row) => finishImport(tx, row, 'cancelled'));
}

/** Watches for a while, and says whether the feed is still to be watched. */
export async function watchFolders(services: WorkerServices, name: string): Promise<boolean> {
  const { catalog, config } = services;
  const { cancellationSignal: signal } = Context.current();
  for (const deadline = Date.now() + WATCH_TURN_MS; Date.now() < deadline;) {
    leaveToOthersIfLacking(services, `feeds.${name}`);
    const watched = watchedSourcesOf(config.feeds.get(name));
    if (watched.length === 0) return false;
    await importIfChanged(catalog, name, watched);
    await sleep(pauseBetweenListings(watched), undefined, { signal });
  }
  return true;
}

/** A scheduled import is skipped if the feed already has an open one. */
export async function startScheduledImport(
  { catalog, config, log }: WorkerServices,
  feed: string,
  dueAtMs?: number,
): Promise<string | null> {
  const line = config.feeds.get(feed)?.schedule;
  if (line && dueAtMs && isRepeatedFiring(line, config.timeZone, dueAtMs)) return null;
  try {
    return (await requestImport(catalog, feed, {}, 'schedule')).id;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    log.warn({ feed }, `A scheduled import was passed over. ${error.message}`);
    return null;
  }
}
