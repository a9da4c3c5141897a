import type { Run, RunStatus, Standing } from '../../../workflows/contract.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import { commit } from '../life-cycle/commit.ts';
import type { Rules } from '../life-cycle/draft.ts';
import { lockState } from '../life-cycle/load.ts';
import { hasWorkLeft } from '../life-cycle/runs.ts';
import { recordAt, newestOf, type AssetState } from '../records/state.ts';
import type { AssetEvent } from '../life-cycle/transition.ts';
import type { VersionRecord } from '../records/records.ts';
import { endOf } from '../records/run.ts';
import type { Services } from '../services.ts';

// What a workflow reports about its run, apart from the results of steps.

export interface OpenRun {
  state: AssetState;
  record: VersionRecord;
  /** Commits an event that the run's own workflow reports. */
  report: (event: AssetEvent) => Promise<AssetState>;
}

/** Does `work` under the asset's lock if the run is still open, and else says how it ended. */
export async function inOpenRun<Result>(
  tx: Tx,
  rules: Rules,
  run: Run,
  work: (open: OpenRun) => Promise<Result>,
): Promise<Result | RunStatus> {
  const state = await lockState(tx, run.assetId);
  const record = state && recordAt(state, run.arrival);
  if (!state || !record) return 'superseded';
  const options = { reportingWorkflow: record.version.workflowId };
  return (
    endOf(run, record) ??
    work({ state, record, report: (event) => commit(tx, rules, state, event, options) })
  );
}

/** What a workflow is told of its review. */
export function standingOf(rules: Rules, run: Run, state: AssetState): Standing {
  const record = newestOf(state);
  const { status, stage, stageGroup } = record.version;
  // The steps that follow an approval have a run of their own, and this one has still done its part.
  const isApproved = status === 'approved' && !hasWorkLeft(rules, record);
  if (record.version.run !== run.number && !isApproved) return 'superseded';
  if (
    status !== 'awaiting_approval' &&
    record.version.run === run.number &&
    record.version.runState !== 'closed'
  )
    return 'processing';

  const stages = record.version.stages ?? [];
  const hasGroups = stages.some(({ group }) => group !== null);
  if (!hasGroups && state.asset.status === status) return status;
  const index = stages.findIndex(({ name, group }) => name === stage && group === stageGroup);
  return {
    status,
    assetStatus: state.asset.status,
    ...(hasGroups && index >= 0 && { stages, index }),
  };
}

/** Closes the run if it has its verdict, and says how it stands. */
export function closeIfDecided(tx: Tx, rules: Rules, run: Run): Promise<Standing> {
  return inOpenRun(tx, rules, run, async ({ state, report }) =>
    run.arrival === state.asset.arrival
      ? standingOf(rules, run, await report({ type: 'closeRun' }))
      : 'processing',
  );
}

/**
 * Handles a workflow's cancellation in Temporal. If the run is still open, a person cancelled it
 * and not Millrace, so the version is cancelled too.
 */
export function acceptCancellation(services: Services, run: Run): Promise<RunStatus> {
  return services.catalog.write((tx) =>
    inOpenRun(tx, services, run, async ({ report }) => {
      const after = await report({ type: 'cancel', arrival: run.arrival });
      return recordAt(after, run.arrival)?.version.status ?? 'cancelled';
    }),
  );
}

/** A person has reset a workflow in Temporal. If its run had failed, that is taken as a retry. */
export function resumeAfterReset(
  services: Services,
  run: Run,
): Promise<{ isResumed: boolean; explanation: string }> {
  return services.catalog.as('reset in Temporal').write(async (tx) => {
    const state = await lockState(tx, run.assetId);
    const record = state && recordAt(state, run.arrival);
    const obstacle = record ? obstacleToResuming(run, record) : 'this version no longer exists';
    if (!state || obstacle)
      return { isResumed: false, explanation: `The reset resumed nothing, because ${obstacle}.` };
    const resumed = await commit(tx, services, state, { type: 'restart', arrival: run.arrival });
    const workflowId = recordAt(resumed, run.arrival)?.version.workflowId;
    return {
      isResumed: true,
      explanation: `The reset resumed the asset, in the workflow \`${workflowId}\`.`,
    };
  });
}

function obstacleToResuming(run: Run, record: VersionRecord): string | undefined {
  const end = endOf(run, record);
  if (end === 'superseded') return 'a later run or version has taken over';
  if (end === 'deleted' || end === 'retired')
    return `the asset is ${end}. Run \`millrace restore\``;
  if (end === 'cancelled') return 'the asset is cancelled. Run `millrace retry`';
  return record.steps.some(({ state }) => state === 'failed')
    ? undefined
    : `no step has failed: the asset is ${record.asset.status}`;
}
