import { continueAsNew } from '@temporalio/workflow';
import { activities } from './plumbing/activities.ts';

/** Frees storage, and removes what is past its retention. A Temporal Schedule starts it. */
export async function housekeeping(taskQueue: string): Promise<void> {
  const { doChores } = activities('Do the chores', { taskQueue, startToCloseTimeout: '30m' });
  if ((await doChores()) === 'more') await continueAsNew<typeof housekeeping>(taskQueue);
}
