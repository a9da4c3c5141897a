import { Context } from '@temporalio/activity';
import { backOff, describeAttempt } from '../src/assets/runs/retry-budget.ts';
import { applyJob } from '../src/operations/jobs/apply-job.ts';
import { whyUnfinished } from '../src/operations/jobs/folder-merge.ts';
import { nextAssetsOf, type JobAsset } from '../src/operations/jobs/job-assets.ts';
import { requesterOf } from '../src/operations/jobs/job-request.ts';
import {
  lockJob,
  finishJob,
  findJob,
  jobWorkflowId,
  updateJob,
} from '../src/operations/jobs/jobs.ts';
import { hasLearned, withScores } from '../src/operations/jobs/rescoring.ts';
import { collectResults } from '../src/operations/jobs/results.ts';
import { UnreachableError, messageOf, PermanentError } from '../src/platform/errors.ts';
import type { JobRun, Summary } from '../workflows/contract.ts';
import { reportFailure } from './plumbing/failures.ts';
import type { ShowProgress } from './plumbing/heartbeat.ts';
import { guardOfRuns, takeTurn } from './plumbing/long-work.ts';
import type { WorkerServices } from './plumbing/worker-services.ts';

/**
 * One activity works for this long, so that jobs take turns and the workflow shows their progress.
 */
const TURN_MS = 15_000;
const BUDGET = { retries: 5, delay: 1000 };

const whileRunning = guardOfRuns(
  (tx, { jobId }: JobRun) => lockJob(tx, jobId),
  ({ total, changed, unfinished, failed, passedOver }) => ({
    total,
    changed,
    unfinished,
    failed,
    passedOver,
  }),
  jobWorkflowId,
);

export async function advanceJob(
  services: WorkerServices,
  run: JobRun,
  show: ShowProgress,
): Promise<Summary> {
  const { cancellationSignal } = Context.current();
  try {
    return await actOnAssets(services, run, show);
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

function actOnAssets(services: WorkerServices, run: JobRun, show: ShowProgress): Promise<Summary> {
  const { catalog, stopping } = services;
  // The assets that have been found, and those of them that are ready for a transaction.
  let [found, assets]: [JobAsset[], JobAsset[]] = [[], []];
  let collected = 0;
  return takeTurn(TURN_MS, stopping, async () => {
    let mayEnd = false;
    if (assets.length === 0) {
      const job = await findJob(catalog.db, run.jobId);
      if (found.length === 0)
        found = await nextAssetsOf(catalog, job, await requesterOf(catalog.db, job));
      assets = await withScores(services, job.request, found);
      found = found.slice(assets.length);
      mayEnd = assets.length === 0 && (await hasLearned(services, job));
    }
    let cursor = 0;
    const summary = await whileRunning(catalog, run, async (tx, job) => {
      collected = await collectResults(tx, services.config, job, collected);
      if (assets.length > 0) await applyJob(tx, services, job, assets);
      else if (mayEnd && job.unfinished === 0) {
        const obstacle = await whyUnfinished(tx, services.config, job.request);
        await finishJob(tx, job, obstacle ? 'failed' : 'done', obstacle);
      }
      cursor = job.cursor;
      show(`${job.changed + job.passedOver - job.unfinished} of ${job.total} assets`);
    });
    const hadRoom = assets.some(({ position }) => position <= cursor);
    assets = assets.filter(({ position }) => position > cursor);
    return { summary, hadRoom };
  });
}

export function recordJobCancellation({ catalog }: WorkerServices, run: JobRun): Promise<Summary> {
  return whileRunning(catalog, run, (tx, job) => finishJob(tx, job, 'cancelled'));
}
