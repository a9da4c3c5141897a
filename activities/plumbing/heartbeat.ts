import { ApplicationFailure, CancelledFailure, Context } from '@temporalio/activity';
import { backOff } from '../../src/assets/runs/retry-budget.ts';
import { messageOf } from '../../src/platform/errors.ts';
import type { Logger } from '../../src/platform/log.ts';
import { reportFailure } from './failures.ts';

const HEARTBEAT_MS = 1000;

/** Says what an activity is doing. The Web UI shows it as the heartbeat's details. */
export type ShowProgress = (progress: string) => void;

/**
 * Sends heartbeats while `work` runs. If `work` throws anything but a Temporal failure, the
 * activity is retried without limit: that error could not be recorded, and work must never end
 * without its outcome in the catalog.
 */
export async function withHeartbeat<Result>(
  log: Logger,
  work: (show: ShowProgress) => Promise<Result>,
): Promise<Result> {
  const activity = Context.current();
  let progress: string | undefined;
  const heartbeat = setInterval(() => activity.heartbeat(progress), HEARTBEAT_MS);
  try {
    return await work((text) => (progress = text));
  } catch (error) {
    if (error instanceof ApplicationFailure || error instanceof CancelledFailure) throw error;
    activity.cancellationSignal.throwIfAborted();
    throw reportFailure(log, {
      reason: messageOf(error),
      cause: error,
      budget: 'it is tried until it succeeds',
      retryInMs: backOff(1000, Math.min(activity.info.attempt, 5)),
    });
  } finally {
    clearInterval(heartbeat);
  }
}
