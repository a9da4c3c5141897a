import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import type { Run, RunStatus, StepName } from '../workflows/contract.ts';
import type { VersionRecord } from '../src/catalog/records.ts';
import { messageOf } from '../src/errors.ts';
import { Attempt, type Apply, type Failure } from '../src/pipeline/attempt.ts';
import { backOff } from '../src/pipeline/retry-budget.ts';
import type { Workbench } from './workbench.ts';

const HEARTBEAT_MS = 1000;

export interface StepContext {
  /** The version as it was when the attempt began. */
  record: VersionRecord;
  signal: AbortSignal;
  /** Stores the result, unless this attempt has been overtaken. A step ends by returning this. */
  commit: (apply: Apply) => Promise<RunStatus>;
}

export type StepWork = (bench: Workbench, context: StepContext) => Promise<RunStatus>;

/** Makes an activity of a step: skipped if already done, and retried within its budgets. */
export function stepActivity(
  bench: Workbench,
  name: StepName,
  work: StepWork,
): (run: Run) => Promise<RunStatus> {
  async function attemptStep(run: Run): Promise<RunStatus | Failure> {
    const activity = Context.current();
    const { cancellationSignal: signal } = activity;
    const attempt = new Attempt(bench.catalog, run, name, activity.info.attempt);
    const record = await attempt.begin();
    if (typeof record === 'string' || 'reason' in record) return record;
    try {
      return await work(bench, { record, signal, commit: (apply) => attempt.commit(apply) });
    } catch (error) {
      if (!signal.aborted) return attempt.fail(error, bench.config.steps[name]);
      if (activity.cancellationDetails?.workerShutdown) await attempt.release();
      throw error;
    }
  }

  return async (run) => {
    const outcome = await untilDone(() => attemptStep(run));
    if (typeof outcome === 'string') return outcome;
    const { reason, retryInMs } = outcome;
    const workflow = Context.current().info.workflowExecution?.workflowId;
    bench.log.warn({ asset: run.assetId, workflow, step: name, retryInMs }, reason);
    throw ApplicationFailure.create({
      type: 'StepFailed',
      message: reason,
      nonRetryable: retryInMs === undefined,
      nextRetryDelay: retryInMs,
    });
  };
}

/**
 * Heartbeats while `work` runs, and has Temporal retry any error for ever. What escapes here is a
 * failure to use the catalog, and an asset must not end without the catalog saying how.
 */
export async function untilDone<Result>(work: () => Promise<Result>): Promise<Result> {
  const activity = Context.current();
  const heartbeat = setInterval(() => activity.heartbeat(), HEARTBEAT_MS);
  try {
    return await work();
  } catch (error) {
    if (error instanceof CancelledFailure) throw error;
    throw ApplicationFailure.create({
      type: 'Interrupted',
      message: messageOf(error),
      nextRetryDelay: backOff(1000, Math.min(activity.info.attempt, 5)),
    });
  } finally {
    clearInterval(heartbeat);
  }
}
