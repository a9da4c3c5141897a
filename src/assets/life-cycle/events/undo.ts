import { basename, dirname } from 'node:path/posix';
import type { RecordHashes } from '../../../sources/feeds/planning/known.ts';
import { senderName } from '../../../storage/catalog/feed-of.ts';
import type { Withdrawal, Asset, Snapshot } from '../../../storage/catalog/tables.ts';
import { reviewedContentOf, changesBetween } from '../../approval/changes.ts';
import { strictest, openStages } from '../../approval/stages.ts';
import { movedPath, type FolderMove } from '../../filing/move-folder.ts';
import { incomingOf, newestOf, pick, isSameIn, type AssetState } from '../../records/state.ts';
import { inputsOf, derive, outdatedSteps } from '../derive.ts';
import { note, type Draft } from '../draft.ts';
import { applySendersDates, DATES, goLive, narrowByHand, takeDown } from '../live.ts';
import { proceed } from '../proceed.ts';
import { needsNewReview, beginReview } from '../review.ts';
import { dropRejectedProposal } from '../return-to-live.ts';
import {
  liveCheckpoint,
  proposedCheckpoint,
  EDITED,
  revisionNumbered,
  checkOut,
  type Checkpoint,
} from '../revisions.ts';
import { dropIncoming, cancelVersion, stopRun, redo } from '../runs.ts';
import { placementByHand } from './edit.ts';
import { failStep } from './steps.ts';

/** How an asset stood before an import changed it. */
export interface Before {
  live?: Checkpoint;
  proposed?: Checkpoint;
  isRetired: boolean;
  /** It had no file yet. */
  isUnfetched: boolean;
  withdrawal: Withdrawal | null;
  /** The dates that were in force, which a proposal may have narrowed. */
  dates?: Pick<Snapshot, (typeof DATES)[number]>;
  failure?: Parameters<typeof failStep>[1];
  hashes: RecordHashes;
}

export function beforeChange(state: AssetState): Before {
  const { retiredAt, withdrawal, rawRecordHash, metadataHash, contentRevision, modifiedAt } =
    state.asset;
  const hashes = { rawRecordHash, metadataHash, contentRevision, modifiedAt };
  // An undo does not bring back a delivery that has no bytes, so the next import has to fetch them.
  if (incomingOf(state)?.version.receivedBy === senderName(state.asset.space))
    Object.assign(hashes, { rawRecordHash: null, contentRevision: null });
  const failed = newestOf(state).steps.find((step) => step.state === 'failed');
  return {
    live: liveCheckpoint(state),
    proposed: proposedCheckpoint(state),
    isRetired: retiredAt !== null,
    isUnfetched: newestOf(state).version.sha256 === null,
    withdrawal,
    dates: state.snapshot && pick(state.snapshot, DATES),
    failure: failed && { arrival: failed.arrival, step: failed.name, reason: failed.error ?? '' },
    hashes,
  };
}

type Edited = Pick<Asset, (typeof EDITED)[number]>;

/**
 * Returns an asset to how it stood before an import. People's edits stay where they are now, live or
 * proposed, and so do holds, withdrawals and a deletion.
 */
export function undo(
  draft: Draft,
  { importId, before, renames }: { importId: string; before: Before; renames: FolderMove[] },
): void {
  const { asset } = draft;
  const [content, { arrival }] = [reviewedContentOf(newestOf(draft)), asset];
  let inputs = inputsOf(draft);
  const narrowing = draft.snapshot?.narrowing;
  dropIncoming(draft);
  dropRejectedProposal(draft);
  const latest = pick(asset, EDITED);
  const editor = asset.proposedBy === senderName(asset.space) ? null : asset.proposedBy;
  const approved = draft.snapshot
    ? pick(revisionNumbered(draft, asset.liveRevision), EDITED)
    : latest;
  const { stagesFloor } = newestOf(draft).version;
  // A step's rejection takes an asset down too, as does a person's once the rules ask for more.
  const isWithdrawn = asset.withdrawal !== null || (before.live !== undefined && !draft.snapshot);
  cancelVersion(draft, newestOf(draft));

  const returnTo = (checkpoint: Checkpoint, edited: Edited): boolean => {
    checkOut(draft, checkpoint);
    // The steps of another version last ran on that version's own revision.
    if (asset.arrival !== arrival) inputs = inputsOf(draft);
    const hasLaterEdits = !isSameIn(['edits', 'tagEdits'], asset, { ...asset, ...edited });
    applyEdits(draft, checkpoint, edited, renames);
    return hasLaterEdits;
  };

  if (before.live) returnTo(before.live, approved);
  // The file's own renditions may have been made for an edit, until their steps have run again.
  const keepsRenditions = draft.snapshot?.arrival === asset.arrival;
  if (before.live && !isWithdrawn) goLive(draft, { isNewApproval: true, keepsRenditions });
  else takeDown(draft);
  if (narrowing) narrowByHand(draft, narrowing);
  if (!before.live) asset.withdrawal ??= before.withdrawal;

  // What was rejected beside a live revision comes back only as it was, and only if nobody has built on that.
  const isOutdated =
    before.live &&
    before.proposed?.status === 'rejected' &&
    (isWithdrawn || !isEditedAlike(latest, revisionNumbered(draft, before.live.revision)));
  const proposed = isOutdated ? undefined : before.proposed;
  const isAsItWas = before.live && proposed?.status === 'rejected';
  let needsReview = isWithdrawn && before.live !== undefined;
  if (proposed)
    needsReview =
      returnTo(
        proposed,
        isAsItWas ? pick(revisionNumbered(draft, proposed.revision), EDITED) : latest,
      ) || needsReview;
  else if (before.live && !isEditedAlike(approved, latest)) {
    applyEdits(draft, before.live, latest, renames);
    needsReview = true;
  }
  if (proposed && before.dates && !isSameIn(DATES, before.dates, draft.snapshot))
    applySendersDates(draft);
  const { version } = newestOf(draft);
  // A proposal that comes back stays its sender's, since the editor may have no right to see it.
  if (needsReview && !proposed) asset.proposedBy = editor ?? asset.proposedBy;
  if (needsReview && needsNewReview(draft)) {
    version.stagesFloor = strictest(
      version.stages,
      version.stagesFloor,
      stagesFloor,
      openStages(1),
    );
    beginReview(draft, 'Undoing an import');
  }

  // A corrected record is to be applied whatever its date.
  Object.assign(asset, before.hashes, { modifiedAt: null });
  asset.retiredAt = before.isRetired ? (asset.retiredAt ?? draft.now) : null;
  note(draft, 'asset.updated', {
    undoneImport: importId,
    changes: changesBetween(content, reviewedContentOf(newestOf(draft))),
  });
  if (version.status !== 'failed') proceed(draft, outdatedSteps(draft, inputs));
  // The import may have retried the step that had failed, and only a failed step can be retried.
  else if (before.failure) failStep(draft, before.failure);
}

function isEditedAlike(one: Edited, other: Edited): boolean {
  const byHand = (edited: Edited): Edited => ({ ...edited, placement: placementByHand(edited) });
  return isSameIn(EDITED, byHand(one), byHand(other));
}

/** Unless a person has moved the asset since, it goes back to the checkpoint's folder, whatever that is called now. */
function applyEdits(
  draft: Draft,
  { revision, path }: Checkpoint,
  edited: Edited,
  renames: FolderMove[],
): void {
  const { asset } = draft;
  Object.assign(asset, edited);
  if (path !== null && !placementByHand(edited)) {
    const { placement, allowedFolders } = revisionNumbered(draft, revision);
    Object.assign(asset, { placement, allowedFolders });
    derive(draft);
    const [was, folder] = [
      dirname(path),
      renames.reduce((at, move) => movedPath(move, at), dirname(path)),
    ];
    if (dirname(asset.path ?? path) !== was) asset.placement = edited.placement;
    else if (folder !== was) asset.placement = { folder, name: basename(path), isFromRename: true };
    asset.allowedFolders = edited.allowedFolders;
  }
  derive(draft);
}

/**
 * Deletes an asset that an import created. It gives up its approval, its path and its external id, so that
 * a corrected record creates an asset in its place, and restoring this one publishes nothing. One that a
 * person had deleted keeps its external id, and so stays out.
 */
export function undoCreation(draft: Draft): void {
  const newest = newestOf(draft);
  dropIncoming(draft);
  stopRun(draft, newest);
  takeDown(draft);
  beginReview(draft, 'Undoing an import');
  redo(draft, newest, ['move', 'approve']);
  newest.version.status = 'cancelled';
  Object.assign(draft.asset, {
    deletedAt: draft.asset.deletedAt ?? draft.now,
    externalId: draft.asset.deletedAt ? draft.asset.externalId : null,
    path: null,
    placement: null,
  });
}
