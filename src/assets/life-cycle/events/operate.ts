import type { Timestamp, Hold } from '../../../storage/catalog/tables.ts';
import { candidatePaths } from '../../filing/names.ts';
import { stepOf } from '../../records/records.ts';
import { stepsFor } from '../../steps/step-options.ts';
import { removedSteps, rejectionsOf, skippedCustomSteps } from '../../steps/step-outputs.ts';
import { requireAction } from '../actions.ts';
import { takePath } from '../derive.ts';
import { note, type Draft } from '../draft.ts';
import { proceed } from '../proceed.ts';
import { isStopped, startRun, dropIncoming, cancelVersion, addSteps, stopRun } from '../runs.ts';
import { newestAndIncoming, recordAt, newestOf } from '../../records/state.ts';
import { forgetSteps } from './steps.ts';

/** Resumes at the step that failed or was cancelled. */
export function retry(draft: Draft): void {
  requireAction(draft, 'retry');
  for (const record of newestAndIncoming(draft).filter(isStopped)) startRun(draft, record);
  note(draft, 'retried');
}

/** Gives a version a new workflow, because the one that it had is lost or has been reset. */
export function restart(draft: Draft, { arrival }: { arrival: number }): void {
  const record = recordAt(draft, arrival);
  if (record?.version.runState === 'closed') note(draft, 'retried');
  if (record) startRun(draft, record);
}

/** With `arrival`, it is only that version's workflow that a person has cancelled in Temporal. */
export function cancel(draft: Draft, { arrival }: { arrival?: number }): void {
  const { asset } = draft;
  if (arrival === undefined) requireAction(draft, 'cancel');
  if (arrival !== asset.arrival) dropIncoming(draft);
  if ((arrival ?? asset.arrival) === asset.arrival) cancelVersion(draft, newestOf(draft));
}

/** Reruns the chosen steps and those that depend on them. Edits and approvals are kept. */
export function reprocess(draft: Draft, { steps: named }: { steps?: readonly string[] }): void {
  requireAction(draft, 'reprocess');
  const { config } = draft;
  const newest = newestOf(draft);
  if (!named) forgetSteps(draft, newest, removedSteps(config.customSteps, newest));
  const isVideo = newest.version.type?.startsWith('video/') === true;
  const chosen = (named ?? [...stepsFor(config), 'transcode']).filter(
    (name) => name !== 'transcode' || isVideo,
  );
  const names = new Set<string>([...chosen, 'mapTaxonomy']);
  if (names.has('move')) names.add('enrich');
  if (rejectionsOf(newest).some(({ step }) => names.has(step)))
    for (const name of skippedCustomSteps(newest)) names.add(name);
  // There may be a preview to show to a model now, where there was none.
  for (const name of ['tag', 'describe'])
    if (names.has('enrich') && stepOf(newest, name)?.state === 'skipped') names.add(name);
  addSteps(newest, chosen);
  note(draft, 'reprocessed', { step: [...names] });
  // A review that still stands keeps its times.
  names.delete('approve');
  proceed(draft, [...names]);
}

function stopAll(draft: Draft): void {
  for (const record of newestAndIncoming(draft)) stopRun(draft, record);
}

/** Hides the asset and stops its work. Its bytes and its path are kept, so it can be restored. */
export function remove(draft: Draft): void {
  requireAction(draft, 'delete');
  stopAll(draft);
  draft.asset.deletedAt = draft.now;
}

/** Takes down an asset that its feed has dropped. Approvers still see it. */
export function retire(draft: Draft, { modifiedAt }: { modifiedAt: Timestamp | null }): void {
  draft.asset.modifiedAt = modifiedAt ?? draft.asset.modifiedAt;
  stopAll(draft);
  draft.asset.retiredAt ??= draft.now;
}

/** Undoes a deletion, or else a retirement. */
export function restore(draft: Draft): void {
  requireAction(draft, 'restore');
  const { asset } = draft;
  asset[asset.deletedAt ? 'deletedAt' : 'retiredAt'] = null;
  for (const record of newestAndIncoming(draft).filter(isStopped)) {
    if (!['failed', 'cancelled'].includes(record.version.status)) startRun(draft, record);
  }
}

/** The asset has come under one more hold. */
export function hold(draft: Draft, { hold: { reason, placedBy } }: { hold: Hold }): void {
  note(draft, 'asset.held', { reason }, placedBy);
  setHeld(draft, draft.asset.heldAt ?? draft.now);
}

/** One of the asset's holds has ended. */
export function lift(
  draft: Draft,
  { holdId, comment }: { holdId: string; comment: string | null },
): void {
  note(draft, 'asset.hold_lifted', { comment });
  setHeld(draft, draft.holds.some(({ id }) => id !== holdId) ? draft.asset.heldAt : null);
}

/** A waiting version gets a new run, to show the hold in Temporal or to apply what the hold had put off. */
function setHeld(draft: Draft, heldAt: Timestamp | null): void {
  if (heldAt === draft.asset.heldAt) return;
  draft.asset.heldAt = heldAt;
  const newest = newestOf(draft);
  if (newest.version.status === 'awaiting_approval') startRun(draft, newest);
}

/** Gives a new asset its path at once, so that its sender finds it there before a worker has filed it. */
export function reservePath(draft: Draft, { folder }: { folder: string }): void {
  const { asset, version } = newestOf(draft);
  if (asset.path === null) takePath(draft, candidatePaths(folder, version.name, [], asset.id));
}
