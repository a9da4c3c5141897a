import {
  ApplicationFailure,
  CancellationScope,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import { searchAttributes, type RunStatus } from '../contract.ts';
import { activities } from './activities.ts';
import type { RunState } from './run-state.ts';

// The three ways in which an asset's workflow ends. Each gives its result, or throws its failure.

export async function completed(state: RunState): Promise<RunStatus> {
  if (await resumeIfReset(state)) return 'superseded';
  // The failure is recorded in the catalog, but the worker died before reporting it to Temporal.
  if (state.status === 'failed')
    throw ApplicationFailure.nonRetryable('A step has failed. The asset says why.', 'WorkerLost');
  return state.status;
}

/** Completes the workflow normally if Millrace stopped the run, or as cancelled if a person did. */
export async function cancelled(state: RunState, cancellation: unknown): Promise<RunStatus> {
  const { recordCancellation } = activities('Record the cancellation');
  state.advance(await CancellationScope.nonCancellable(() => recordCancellation(state.run)));
  if (state.status === 'cancelled') throw cancellation;
  return state.status;
}

/** Handles a step's permanent failure. The failure's details carry the asset's new status. */
export async function failed(state: RunState, error: unknown): Promise<RunStatus> {
  const { cause } = error as Error;
  const [assetStatus] = (cause instanceof ApplicationFailure && cause.details) || [];
  state.advance({ status: 'failed', assetStatus: (assetStatus as string | undefined) ?? 'failed' });
  if (await resumeIfReset(state)) return 'superseded';
  throw error;
}

/** A Temporal reset replays a run that the catalog has closed, so resuming the asset takes a new run. */
async function resumeIfReset({ run, details }: RunState): Promise<boolean> {
  const { runId, firstExecutionRunId } = workflowInfo();
  if (runId === firstExecutionRunId) return false;
  const { isResumed, explanation } = await activities('Resume after a reset').resumeAfterReset(run);
  details.show(explanation);
  if (isResumed) upsertSearchAttributes([{ key: searchAttributes.status, value: 'superseded' }]);
  return isResumed;
}
