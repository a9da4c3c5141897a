import type { AssetView as Asset } from '../../assets/views/asset-schema.ts';

// What became of a change, as the server's answer tells it.

export function approvalsBy(names: string[]): string {
  return `the approval${names.length > 1 ? 's' : ''} by ${new Intl.ListFormat('en').format(names)}`;
}

function isLiveChanged(before: Asset, after: Asset): boolean {
  return after.live !== null && after.live.revision !== before.live?.revision;
}

/** Someone who sees only what is live gets the live revision's number, so `proposal` tells them. */
function isPending({ proposal, revision, live }: Asset): boolean {
  return proposal !== null || revision !== live?.revision;
}

/** Whether viewers have a change, or else what it waits for. */
function whoHasChange(before: Asset, after: Asset): string {
  if (isLiveChanged(before, after) || !isPending(after)) {
    return after.availability === 'public'
      ? 'Viewers have the change.'
      : `The change is approved, but viewers do not get an asset that is ${after.availability}.`;
  }
  if (after.proposal?.isRejected) return 'It stays rejected until it is sent back to review.';
  if (!after.live) return 'Viewers get nothing until the asset is approved.';
  if (isPending(before) && !before.proposal?.isRejected)
    return 'It waits with the pending change, so viewers do not have it yet.';
  return after.status === 'processing' && after.review === before.review
    ? 'Viewers do not have the change until it has been processed.'
    : 'Viewers do not have the change until it is approved.';
}

function isUnchanged(before: Asset, after: Asset): boolean {
  const seesNewest = after.proposal === null || after.revision !== after.live?.revision;
  const contentOf = ({ revision, live, metadata, tags }: Asset): string =>
    JSON.stringify([revision, live?.revision, metadata, tags]);
  return seesNewest && contentOf(before) === contentOf(after);
}

export function outcomeOfEdit(before: Asset, after: Asset): string {
  if (isUnchanged(before, after)) return 'It was like that already, so nothing has changed.';
  const isVoided = before.editVoids.length > 0 && after.review !== before.review;
  const saved = isVoided ? `Saved, which voided ${approvalsBy(before.editVoids)}.` : 'Saved.';
  return `${saved} ${whoHasChange(before, after)}`;
}

/** For a file that was sent as a new version. There is nothing to say if it made one, or still may. */
export function outcomeOfSameFile(before: Asset, after: Asset): string | undefined {
  if (after.version !== before.version || after.incoming) return undefined;
  return after.revision === before.revision
    ? 'The asset already has this very file, so nothing has changed.'
    : `The asset already has this file, so only what you sent with it is new. ${whoHasChange(before, after)}`;
}

/** `subject` names the assets. One that is being processed is judged afterwards, by rules that may differ. */
export function outcomeOfApproval(subject: string, approved: Asset[]): string {
  const statuses = approved.map(({ status }) => status);
  if (statuses.includes('processing'))
    return `Your approval of ${subject} is noted. Whether it counts is settled when processing ends.`;
  const more = statuses.includes('awaiting_approval') ? ' More approvals are needed.' : '';
  return `You approved ${subject}.${more}`;
}
