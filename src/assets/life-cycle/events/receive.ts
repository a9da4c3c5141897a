import { UnreachableError, Refusal } from '../../../platform/errors.ts';
import type { StagedBlob } from '../../../storage/blobs/blobs.ts';
import { feedOf } from '../../../storage/catalog/feed-of.ts';
import type { Revision, Version } from '../../../storage/catalog/tables.ts';
import { ADMIN } from '../../access/caller.ts';
import { reviewedContentOf, changesBetween } from '../../approval/changes.ts';
import { stagesForNewest } from '../../approval/needed-stages.ts';
import { needsNoReview } from '../../approval/rules.ts';
import { makeChecks } from '../checking.ts';
import { asksForMore, strictest, openStages } from '../../approval/stages.ts';
import type { Delivery } from '../../intake/delivery.ts';
import { stepOf, type VersionRecord } from '../../records/records.ts';
import { newestOf, incomingOf, pick } from '../../records/state.ts';
import { isTransfer } from '../../records/transfer-location.ts';
import { requireAction } from '../actions.ts';
import {
  detailsOf,
  inheritedFrom,
  isSameAnnouncement,
  withSidecarOf,
  hasOnlyNewAddress,
  hasSameDetails,
  DETAILS,
  type Received,
  type Details,
} from '../delivery-details.ts';
import { inputsOf, derive, outdatedSteps } from '../derive.ts';
import { note, type Draft } from '../draft.ts';
import { addVersion, promote, takeOver, storeFile, type StoredFile } from '../new-version.ts';
import { proceed } from '../proceed.ts';
import { beginReview, needsNewReview } from '../review.ts';
import { dropRejectedProposal } from '../return-to-live.ts';
import { proposesNewFile } from '../revisions.ts';
import { startRun, dropIncoming } from '../runs.ts';

export class StillJoining extends UnreachableError {
  constructor() {
    super('The version before this one is still being stored. Send this again shortly.');
  }
}

/** Takes in a delivery: the asset's first, a new version, or new metadata for the file that it has. */
export function receive(draft: Draft, received: Received): void {
  const { asset } = draft;
  const { blob } = received.delivery;
  Object.assign(asset, received.hashes);
  if (draft.records.length === 0) {
    addVersion(draft, 1, detailsOf(draft, received), blob);
    return note(draft, 'asset.received');
  }

  requireMaySend(draft, received.delivery);
  if (received.isSameFile) dropOthersRejected(draft, draft.actor);
  const [newest, incoming] = [newestOf(draft), incomingOf(draft)];
  const details = detailsOf(draft, received, inheritedFrom(draft, received));
  const { sha256 } = newest.version;
  if (received.isSameFile && sha256 !== null && !incoming) {
    updateDetails(draft, details);
    newestOf(draft).version.batchId = details.batchId;
    if (newestOf(draft).version.error !== null) startRun(draft, newestOf(draft));
    return;
  }

  const last = incoming ?? newest;
  const isFetchOpen = last.version.sha256 === null && last.version.runState !== 'closed';
  // A newer delivery replaces an unfetched one, which would lose a version that was uploaded in parts.
  if (isFetchOpen && isTransfer(last.version.url)) throw new StillJoining();
  // A fetch that has begun does not cover this delivery, because it may have missed the newest bytes.
  if (
    isFetchOpen &&
    stepOf(last, 'fetch')?.state === 'pending' &&
    isSameAnnouncement(last.version, details)
  )
    return;
  dropIncoming(draft);
  if (sha256 === null) return replaceUnfetched(draft, details, blob);
  if (sha256 === blob?.sha256) return updateDetails(draft, details);

  asset.incoming = ++asset.arrivals;
  const added = addVersion(draft, null, details, blob);
  if (blob) promote(draft, added);
}

/** What a feed says of its own file must not land on a file that someone else has had rejected. */
function dropOthersRejected(draft: Draft, sender: string): void {
  if (newestOf(draft).version.receivedBy !== sender) dropRejectedProposal(draft);
}

function requireMaySend(draft: Draft, { assetId }: Delivery): void {
  const { asset } = draft;
  // A system or an admin is told of a deletion. What is sent by external id to a retired asset waits for it.
  const isTold = (draft.caller ?? ADMIN).role === 'admin';
  const asIfPresent = {
    deletedAt: isTold ? null : asset.deletedAt,
    retiredAt: assetId ? asset.retiredAt : null,
  };
  try {
    requireAction({ ...draft, asset: { ...asset, ...asIfPresent } }, 'sendVersion');
  } catch (error) {
    // The error would reveal the asset's id to a caller who knows only its external id.
    throw assetId ? error : new Refusal('forbidden', 'That externalId is not yours to use.');
  }
  if (asset.deletedAt)
    throw new Refusal(
      'conflict',
      `The asset that this is for is deleted. Restore it (${asset.id}), then send this again.`,
    );
}

/** If the first version never got its bytes, the new delivery replaces it and is still version 1. */
function replaceUnfetched(draft: Draft, details: Details, file: StoredFile | undefined): void {
  const newest = newestOf(draft);
  const { version } = newest;
  if (!isSameAnnouncement(version, details)) beginReview(draft, 'A new delivery');
  Object.assign(version, withSidecarOf(version, details));
  takeOver(draft, details);
  const fetch = stepOf(newest, 'fetch');
  if (file) storeFile(draft, version, file);
  if (file && fetch) Object.assign(fetch, { state: 'skipped', error: null });
  startRun(draft, newest);
}

/** The same bytes have come with another name or other metadata. That is reviewed, since a sender cannot approve. */
function updateDetails(draft: Draft, details: Details): void {
  const newest = newestOf(draft);
  const { version } = newest;
  if (hasSameDetails(version, details)) return;
  const inputs = inputsOf(draft);
  if (!proposesNewFile(draft)) dropRejectedProposal(draft);

  const [before, { sidecarSha256 }] = [reviewedContentOf(newest), version];
  const isChanged = !hasSameDetails(version, details);
  const isSameSender = version.receivedBy === details.receivedBy;
  const asked = stagesForNewest(draft);
  // No rule approves what another sender has proposed, just because this one has added to it.
  if (isChanged && version.status !== 'approved' && !isSameSender)
    version.stagesFloor = strictest(version.stagesFloor, openStages(1));
  if (isChanged) Object.assign(version, withSidecarOf(version, details));
  const changes = changesBetween(before, reviewedContentOf(newest));
  // Under review, another name or folder alone leaves the approvals so far standing.
  const isMove =
    changes.length === 0 &&
    sidecarSha256 === version.sidecarSha256 &&
    version.status === 'awaiting_approval';
  const isUnlisted = (): boolean =>
    needsNoReview(
      draft.config,
      draft.asset,
      details.receivedBy,
      changesBetween(before, reviewedContentOf(newest)),
    );
  const isMinor =
    (isSameSender || version.status === 'approved') &&
    version.status !== 'rejected' &&
    sidecarSha256 === version.sidecarSha256 &&
    isUnlisted();
  const review = (): void => beginReview(draft, `New metadata from ${details.receivedBy}`);
  if (isChanged && !isMove && !isMinor && needsNewReview(draft)) review();
  if (isChanged) takeOver(draft, details);
  derive(draft);
  // A business rule may copy the new values into a listed field. They may also need a stricter rule, or fail a check.
  const isWorse = (): boolean =>
    makeChecks(draft).length > 0 ||
    asksForMore(stagesForNewest(draft), strictest(version.stages, asked));
  if (
    isMinor &&
    (!isUnlisted() || (version.status === 'approved' && isWorse())) &&
    needsNewReview(draft)
  )
    review();
  note(draft, 'asset.updated', { changes }, details.receivedBy);
  proceed(draft, outdatedSteps(draft, inputs));
}

export interface Fetched {
  file: StagedBlob;
  sidecar?: StagedBlob;
  /** The name that the server gave. */
  name?: string;
  /** What the feed sent before. */
  lastSent?: Revision & Pick<Version, 'sha256'>;
}

/** Only the fetched bytes show whether a delivery is a new version. */
export function takeFetched(
  draft: Draft,
  record: VersionRecord,
  { file, sidecar, name, lastSent }: Fetched,
): void {
  const { version } = record;
  if (name && version.isNameGuessed) Object.assign(version, { name, isNameGuessed: 0 });
  version.sidecarSha256 = sidecar?.sha256 ?? version.sidecarSha256;
  if (record === incomingOf(draft)) {
    draft.priority = version.priority;
    const newest = newestOf(draft).version;
    // The same old file under a new URL does not displace the one that a person has put in its place.
    const isOld = lastSent?.sha256 === file.sha256 && lastSent.arrival < newest.arrival;
    if (isOld || newest.sha256 === file.sha256) {
      dropIncoming(draft);
      const details = pick(version, DETAILS);
      // A record with no name has inherited the person's.
      const isInherited = [newest.name, draft.snapshot?.name].includes(details.name);
      const said = isOld ? { ...lastSent, ...(isInherited && { name: details.name }) } : newest;
      if (feedOf(draft.asset) !== null && hasOnlyNewAddress(said, details)) return;
      if (isOld) dropOthersRejected(draft, details.receivedBy);
      return updateDetails(draft, details);
    }
    promote(draft, record);
  }
  storeFile(draft, version, file);
}
