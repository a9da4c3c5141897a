import { ApplicationFailure, Context } from '@temporalio/activity';
import { stepOf } from '../../src/assets/records/records.ts';
import { Attempt, type StepContext } from '../../src/assets/runs/attempt.ts';
import {
  describeAttempt,
  type Failure,
  type RetryOptions,
} from '../../src/assets/runs/retry-budget.ts';
import type { Run, RunStatus, Skipped, Waiting, Added } from '../../workflows/contract.ts';
import { reportFailure } from './failures.ts';
import { withHeartbeat, type ShowProgress } from './heartbeat.ts';
import type { WorkerServices } from './worker-services.ts';

type AnyAnswer = RunStatus | Waiting | Skipped | Added;

export type StepWork<Answer extends AnyAnswer = RunStatus> = (
  services: WorkerServices,
  context: StepContext,
) => Promise<Answer>;

/** The step that an activity is to run. A step that has waited for a callback has `earlierAttempts`. */
interface StepRun {
  run: Run;
  name: string;
  options: RetryOptions;
  earlierAttempts?: number;
}

/** Runs a step as an activity. It is skipped if already done, and retried within its budgets. */
export function runStep<Answer extends AnyAnswer>(
  services: WorkerServices,
  call: StepRun,
  work: StepWork<Answer>,
): Promise<Answer | RunStatus> {
  return withHeartbeat(services.log, async (show) => {
    const outcome: AnyAnswer | Failure = await attemptStep(services, call, work, show);
    const fields = { asset: call.run.assetId, step: call.name };
    if (typeof outcome !== 'string' && 'reason' in outcome)
      throw reportFailure(services.log, outcome, fields);
    services.log.debug(
      fields,
      typeof outcome !== 'string' && 'waitMs' in outcome
        ? 'Step waits for a callback'
        : 'Step finished',
    );
    return outcome as Answer | RunStatus;
  });
}

async function attemptStep(
  services: WorkerServices,
  { run, name, options, earlierAttempts = 0 }: StepRun,
  work: StepWork<AnyAnswer>,
  show: ShowProgress,
): Promise<AnyAnswer | Failure> {
  const activity = Context.current();
  const { cancellationSignal: signal } = activity;
  const attempt = new Attempt(services, run, name, earlierAttempts + activity.info.attempt);
  const record = await attempt.begin();
  if (typeof record === 'string' || 'reason' in record) return record;
  show(describeAttempt((stepOf(record, name)?.failures ?? 0) + 1, options));
  try {
    return await work(services, {
      record,
      signal,
      attempt,
      commit: (result) => attempt.commit(result),
    });
  } catch (error) {
    if (!signal.aborted && !(error instanceof ApplicationFailure))
      return attempt.fail(error, options);
    // It does not count as a failure if the step asks to be postponed or its worker is stopping.
    if (!signal.aborted || activity.cancellationDetails?.workerShutdown) await attempt.release();
    throw error;
  }
}
