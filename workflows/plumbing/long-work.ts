import {
  ApplicationFailure,
  CancellationScope,
  isCancellation,
  patched,
  setCurrentDetails,
  sleep,
} from '@temporalio/workflow';
import type { Summary } from '../contract.ts';

/** Each turn (one activity call) adds six events, so a history stays near a thousand events. */
export const TURNS_A_HISTORY = 160;

export type Outcome = Pick<Summary, 'state' | 'counts'>;

/** Shows an import's or a job's progress in the Web UI, and returns whether this run continues. */
export function isGoingOn(summary: Summary): boolean {
  // In the histories of release 0.1.0, an import's activities answered with only a boolean.
  if (typeof summary === 'boolean') return summary;
  const counts = Object.entries(summary.counts).map(([name, count]) => `${name}: ${count}`);
  setCurrentDetails(`It is ${summary.state}. ${counts.join(', ')}`);
  return !summary.hasStopped;
}

/** Returns the workflow's result, or throws if the work failed or was cancelled. */
export async function outcomeOf(
  { state, counts, error }: Summary,
  failureType: string,
): Promise<Outcome> {
  if (state === 'failed') throw ApplicationFailure.nonRetryable(error, failureType);
  // A workflow can end as cancelled only at Temporal's request, which is on its way through the outbox.
  if (state === 'cancelled' && patched('await-cancellation')) await sleep('10 minutes');
  return { state, counts };
}

/**
 * Handles an error that ends the workflow. A cancellation is recorded, and the workflow ends as
 * cancelled only if the import or job itself ends up cancelled. Other errors are rethrown.
 */
export async function outcomeAfter(
  error: unknown,
  recordCancellation: () => Promise<Summary>,
): Promise<Outcome> {
  if (!isCancellation(error)) throw error;
  const { state, counts } = await CancellationScope.nonCancellable(recordCancellation);
  if (state === 'cancelled') throw error;
  return { state, counts };
}
