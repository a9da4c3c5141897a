import type { Step, Version } from '../../storage/catalog/tables.ts';
import { stepOf, isFinished, isSettled, type VersionRecord } from '../records/records.ts';
import { workflowIdOf, runOf } from '../records/run.ts';
import { waitsForApproval, isBuiltIn } from '../steps/custom-steps.ts';
import type { Draft, Rules } from './draft.ts';
import { incomingOf } from '../records/state.ts';

/** A step that no attempt of the current run has touched. */
const FRESH_STEP = {
  state: 'pending',
  latestAttempt: 0,
  failures: 0,
  interruptions: 0,
  outages: 0,
  unreachableSince: null,
  deferred: 0,
  isWaiting: 0,
  error: null,
  cause: null,
  startedAt: null,
  finishedAt: null,
} as const satisfies Partial<Step>;

/** Gives a version steps that it does not have yet. */
export function addSteps(record: VersionRecord, names: readonly string[]): void {
  const { assetId, arrival } = record.version;
  for (const name of names) {
    if (!stepOf(record, name))
      record.steps.push({ assetId, arrival, name, ...FRESH_STEP, attempts: 0, warnings: [] });
  }
}

/** Has the next run do these steps from their start. */
export function redo(draft: Draft, { steps }: VersionRecord, names: readonly string[]): void {
  for (const step of steps.filter(({ name }) => names.includes(name)))
    draft.redoneSteps.push(Object.assign(step, FRESH_STEP));
}

/** Whether a step that comes before the review is unfinished. */
export function hasWorkLeft({ config }: Rules, { steps }: VersionRecord): boolean {
  return steps.some(
    (step) =>
      !isFinished(step) &&
      step.name !== 'approve' &&
      !waitsForApproval(config.customSteps, step.name),
  );
}

/** Whether the version has steps left and no run. A rejected one never gets to the steps that follow an approval. */
export function isStopped({ version, steps }: VersionRecord): boolean {
  const isDue = ({ name, state }: Step): boolean =>
    version.status !== 'rejected' || state !== 'pending' || isBuiltIn(name);
  return version.runState === 'closed' && steps.some((step) => !isFinished(step) && isDue(step));
}

export function setRunState({ now }: Draft, version: Version, runState: Version['runState']): void {
  // The sweep looks up each workflow that is at work. It only counts those that wait for people.
  Object.assign(version, { runState, checkAt: runState === 'working' ? now : null });
}

/** Starts the version's next run, in place of any open one. A verdict is kept. */
export function startRun(draft: Draft, record: VersionRecord): void {
  const { asset, version, steps } = record;
  // Every run ends in `approve`, which brings the live revision up to date.
  for (const step of steps.filter((each) => !isFinished(each) || each.name === 'approve')) {
    const { startedAt, finishedAt } = step.name === 'approve' ? step : FRESH_STEP;
    Object.assign(step, FRESH_STEP, { startedAt, finishedAt });
  }
  const isStillWaiting = version.status === 'awaiting_approval' && !hasWorkLeft(draft, record);
  if (!isSettled(version.status) && !isStillWaiting) version.status = 'processing';
  version.error = null;
  // Restoring the asset starts the run.
  if (asset.deletedAt ?? asset.retiredAt) return;

  version.run++;
  version.workflowId = workflowIdOf(version.name, runOf(version));
  version.runStartedAt = draft.now;
  version.priority = draft.priority ?? version.priority;
  setRunState(draft, version, 'working');
}

/** Ends the open run, if there is one. Its activities can no longer commit. */
export function stopRun(draft: Draft, record: VersionRecord): void {
  if (record.version.runState === 'closed') return;
  const stopped = record.steps.filter((step) => !isFinished(step));
  redo(
    draft,
    record,
    stopped.map(({ name }) => name),
  );
  setRunState(draft, record.version, 'closed');
  draft.stoppedWorkflows.push(record.version.workflowId);
}

/** Whether the version holds something that would be lost if its run ended here. */
export function isUndecided({ asset, version }: VersionRecord): boolean {
  const isEditUnderWay =
    version.status === 'approved' &&
    version.arrival === asset.arrival &&
    asset.proposedRevision !== null;
  return (
    isEditUnderWay || version.status === 'processing' || version.status === 'awaiting_approval'
  );
}

/** Stops the version's run. A version that was only being reprocessed keeps its verdict. */
export function cancelVersion(draft: Draft, record: VersionRecord): void {
  stopRun(draft, record);
  if (isUndecided(record)) record.version.status = 'cancelled';
}

export function dropIncoming(draft: Draft): void {
  const incoming = incomingOf(draft);
  draft.records = draft.records.filter((record) => record !== incoming);
  draft.asset.incoming = null;
}
