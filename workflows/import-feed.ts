import { CancellationScope, continueAsNew, isCancellation } from '@temporalio/workflow';
import type { ImportInput } from './contract.ts';
import { activities } from './pipeline.ts';

/** Each turn lasts a minute and costs six events, so a history stays near a thousand. */
const TURNS_A_HISTORY = 160;

/**
 * Reads a feed to its end and plans its changes, then feeds them into `ingestAsset`, a window at a
 * time. The plan and the cursor are in the catalog. Each activity says whether the import is still
 * running; one that is paused or held has no workflow, and gets a new one when it goes on.
 */
export async function importFeed(input: ImportInput): Promise<void> {
  const { run, taskQueue } = input;
  const { planImport } = activities('Read the feed', { taskQueue, startToCloseTimeout: '13h' });
  const { advanceImport } = activities('Apply changes', { taskQueue });
  try {
    if (!(await planImport(run))) return;
    for (let turn = 0; turn < TURNS_A_HISTORY; turn++) {
      if (!(await advanceImport(run))) return;
    }
  } catch (error) {
    const { cancelImport } = activities('Record the cancellation');
    if (isCancellation(error)) await CancellationScope.nonCancellable(() => cancelImport(run));
    throw error;
  }
  await continueAsNew<typeof importFeed>(input);
}

/** What a feed's Temporal Schedule starts. The catalog decides whether a run may begin. */
export function scheduledImport(feed: string): Promise<string | null> {
  return activities('Start the import').startScheduledImport(feed);
}
