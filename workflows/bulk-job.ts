import { continueAsNew } from '@temporalio/workflow';
import { activities } from './plumbing/activities.ts';
import type { JobInput } from './contract.ts';
import {
  isGoingOn,
  outcomeAfter,
  outcomeOf,
  TURNS_A_HISTORY,
  type Outcome,
} from './plumbing/long-work.ts';

/** Applies one action to every asset that a filter finds. The cursor is in the catalog. */
export async function bulkJob(input: JobInput): Promise<Outcome> {
  const { run, taskQueue } = input;
  const { advanceJob } = activities('Act on the next assets', { taskQueue });
  const { cancelJob } = activities('Record the cancellation');
  try {
    for (let turn = 0; turn < TURNS_A_HISTORY; turn++) {
      const summary = await advanceJob(run);
      if (!isGoingOn(summary)) return await outcomeOf(summary, 'JobFailed');
    }
  } catch (error) {
    return outcomeAfter(error, () => cancelJob(run));
  }
  return continueAsNew<typeof bulkJob>(input);
}
