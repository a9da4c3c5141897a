import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { backOff, describeAttempt } from '../src/assets/runs/retry-budget.ts';
import { applyJob } from '../src/operations/jobs/apply-job.ts';
import { nextAssetsOf, type JobAsset } from '../src/operations/jobs/job-assets.ts';
import { requesterOf } from '../src/operations/jobs/job-request.ts';
import { lockJob, finishJob, findJob, updateJob } from '../src/operations/jobs/jobs.ts';
import { UnreachableError, messageOf, PermanentError } from '../src/platform/errors.ts';
import { letOthersWrite } from '../src/storage/catalog/bulk.ts';
import type { Catalog, Tx } from '../src/storage/catalog/catalog.ts';
import type { JobRow } from '../src/storage/catalog/tables.ts';
import type { JobRun, Summary } from '../workflows/contract.ts';
import { reportFailure } from './failures.ts';
import type { ShowProgress } from './heartbeat.ts';
import type { WorkerServices } from './worker-services.ts';

/**
 * One activity works for this long, so that jobs take turns and the workflow shows their progress.
 */
const TURN_MS = 15_000;
const FULL_WINDOW_PAUSE_MS = 100;
const BUDGET = { retries: 5, delay: 1000 };

/**
 * Runs `work` if the job is running and this is still its current run. Returns the job's summary.
 */
function whileRunning(
  catalog: Catalog,
  run: JobRun,
  work: (tx: Tx, job: JobRow) => Promise<void>,
): Promise<Summary> {
  return catalog.write(async (tx) => {
    const job = await lockJob(tx, run.jobId);
    const isRunning = (): boolean => job.run === run.number && job.state === 'running';
    if (isRunning()) await work(tx, job);
    const { state, error, total, changed, passedOver } = job;
    return { state, error, counts: { total, changed, passedOver }, hasStopped: !isRunning() };
  });
}

export async function advanceJob(
  services: WorkerServices,
  run: JobRun,
  show: ShowProgress,
): Promise<Summary> {
  const { cancellationSignal } = Context.current();
  try {
    return await takeTurn(services, run, show);
  } catch (cause) {
    if (cancellationSignal.aborted || cause instanceof UnreachableError) throw cause;
    const reason = messageOf(cause);
    const failures = (await findJob(services.catalog.db, run.jobId)).failures + 1;
    const isFinal = cause instanceof PermanentError || failures > BUDGET.retries;
    await whileRunning(services.catalog, run, (tx, job) =>
      isFinal ? finishJob(tx, job, 'failed', reason) : updateJob(tx, job, { failures }),
    );
    const retryInMs = isFinal ? undefined : backOff(BUDGET.delay, failures);
    throw reportFailure(
      services.log,
      { reason, cause, retryInMs, budget: describeAttempt(failures, BUDGET) },
      { job: run.jobId },
    );
  }
}

async function takeTurn(
  services: WorkerServices,
  run: JobRun,
  show: ShowProgress,
): Promise<Summary> {
  const { catalog, stopping } = services;
  const { cancellationSignal: signal } = Context.current();
  let assets: JobAsset[] = [];
  for (const deadline = Date.now() + TURN_MS; ;) {
    if (assets.length === 0) {
      const job = await findJob(catalog.db, run.jobId);
      assets = await nextAssetsOf(catalog, job, await requesterOf(catalog.db, job.requestedBy));
    }
    let cursor = 0;
    const summary = await whileRunning(catalog, run, async (tx, job) => {
      await (assets.length > 0 ? applyJob(tx, services, job, assets) : finishJob(tx, job, 'done'));
      cursor = job.cursor;
      show(`${job.changed + job.passedOver} of ${job.total} assets`);
    });
    if (summary.hasStopped || Date.now() > deadline || stopping.aborted) return summary;
    const left = assets.filter(({ position }) => position > cursor);
    await (left.length < assets.length
      ? letOthersWrite(signal)
      : sleep(FULL_WINDOW_PAUSE_MS, undefined, { signal }));
    assets = left;
  }
}

export function recordJobCancellation({ catalog }: WorkerServices, run: JobRun): Promise<Summary> {
  return whileRunning(catalog, run, (tx, job) => finishJob(tx, job, 'cancelled'));
}
