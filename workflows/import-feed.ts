import { defineSearchAttributeKey } from '@temporalio/common';
import { continueAsNew, workflowInfo } from '@temporalio/workflow';
import { activities } from './plumbing/activities.ts';
import type { ImportInput } from './contract.ts';
import {
  isGoingOn,
  outcomeAfter,
  outcomeOf,
  TURNS_A_HISTORY,
  type Outcome,
} from './plumbing/long-work.ts';

const SCHEDULED_FOR = defineSearchAttributeKey('TemporalScheduledStartTime', 'DATETIME');

/**
 * Reads the whole feed and plans its changes, then passes them to `ingestAsset`, a limited number
 * at a time. The plan and the cursor are in the catalog. An import that is paused or held has no
 * workflow, and gets a new one when it continues.
 */
export async function importFeed(input: ImportInput): Promise<Outcome> {
  const { run, taskQueue } = input;
  const { planImport } = activities('Read the feed', { taskQueue, startToCloseTimeout: '13h' });
  const { advanceImport } = activities('Apply changes', { taskQueue });
  const { cancelImport } = activities('Record the cancellation');
  try {
    let summary = await planImport(run);
    for (let turn = 0; isGoingOn(summary); turn++) {
      if (turn === TURNS_A_HISTORY) return await continueAsNew<typeof importFeed>(input);
      summary = await advanceImport(run);
    }
    return await outcomeOf(summary, 'ImportFailed');
  } catch (error) {
    return outcomeAfter(error, () => cancelImport(run));
  }
}

/**
 * A feed's Temporal Schedule starts this workflow. The catalog decides whether an import may begin.
 */
export function scheduledImport(feed: string): Promise<string | null> {
  const dueAt = workflowInfo().typedSearchAttributes.get(SCHEDULED_FOR);
  return activities('Start the import').startScheduledImport(feed, dueAt?.getTime());
}

/**
 * Starts an import whenever a feed's watched folders change. One worker at a time does the
 * watching.
 */
export async function watchFeed(feed: string, taskQueue: string): Promise<void> {
  const { watchFolders } = activities('Watch the folders', {
    taskQueue,
    startToCloseTimeout: '2h',
    // This runs for ever, and Temporal Cloud bills each heartbeat. One is sent in 0.8 of this time.
    heartbeatTimeout: '1m',
  });
  for (let turn = 0; turn < TURNS_A_HISTORY; turn++) {
    if (!(await watchFolders(feed))) return;
  }
  await continueAsNew<typeof watchFeed>(feed, taskQueue);
}
