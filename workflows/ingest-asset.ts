import { isCancellation } from '@temporalio/workflow';
import type { IngestInput, RunStatus } from './contract.ts';
import { listenForDecisions } from './plumbing/decisions.ts';
import { cancelled, completed, failed } from './plumbing/endings.ts';
import { RunState } from './plumbing/run-state.ts';
import { stepRunner } from './plumbing/steps.ts';

/**
 * Takes one version of an asset from arrival to approval or rejection.
 *
 * Each step is an activity: checkpointed when it finishes, and retried on its own when it fails or
 * its worker dies. Steps that an earlier run finished are skipped. So are the remaining steps of a
 * run that has become obsolete, for example because its asset was deleted. Custom steps run after
 * the step that they follow.
 *
 * Workflows wait here for weeks, across deploys: guard any change of sequence with `patched()`.
 */
export async function ingestAsset(input: IngestInput): Promise<RunStatus> {
  const state = new RunState(input.run);
  const step = stepRunner(input, state);
  const approvers = listenForDecisions(state);

  try {
    await step('fetch', 'Fetch the file from its URL');
    await step('move', 'Move it to its folder');
    await step('enrich', 'Read metadata and make renditions');
    await step('lookup', 'Look it up in another system');
    await step('tag', 'Tag it with the vision model');
    await step('mapTaxonomy', 'Map it onto the taxonomy');
    await step('describe', 'Write its alt text');
    await step('transcode', 'Make a video for browsers');
    await step('approve', 'Ask for approval');
    for (const stage of state.stages) await approvers.stage(stage);
  } catch (error) {
    return await (isCancellation(error) ? cancelled(state, error) : failed(state, error));
  } finally {
    await approvers.allRecorded();
  }
  return completed(state);
}
