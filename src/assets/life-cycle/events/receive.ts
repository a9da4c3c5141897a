import { UnreachableError, Refusal } from '../../../platform/errors.ts';
import { fieldValue } from '../../../platform/metadata.ts';
import type { RecordHashes } from '../../../sources/feeds/planning/known.ts';
import type { StagedBlob } from '../../../storage/blobs/blobs.ts';
import { feedOf } from '../../../storage/catalog/feed-of.ts';
import { PRIORITY } from '../../../storage/catalog/outbox.ts';
import type { Version } from '../../../storage/catalog/tables.ts';
import { ADMIN } from '../../access/caller.ts';
import { reviewedContentOf, changesBetween } from '../../approval/changes.ts';
import { strictest, openStages, type Stage } from '../../approval/stages.ts';
import { nameInUrl } from '../../filing/names.ts';
import type { Delivery } from '../../intake/delivery.ts';
import { carriedFrom } from '../../metadata/carried.ts';
import { stepOf, type VersionRecord } from '../../records/records.ts';
import { newestOf, incomingOf, isSameIn, pick } from '../../records/state.ts';
import { isTransfer } from '../../records/transfer-location.ts';
import { stepsFor } from '../../steps/step-options.ts';
import { requireAction } from '../actions.ts';
import { inputsOf, derive, outdatedSteps } from '../derive.ts';
import { note, type Draft } from '../draft.ts';
import { proceed } from '../proceed.ts';
import { beginReview, needsNewReview, noteVoidedApprovals } from '../review.ts';
import {
  SENT,
  proposesNewFile,
  hasRejectedProposal,
  revisionNumbered,
  dropRejectedProposal,
  liveCheckpoint,
  EDITED,
  checkOut,
} from '../revisions.ts';
import { startRun, dropIncoming, addSteps, cancelVersion } from '../runs.ts';

type StoredFile = Pick<StagedBlob, 'sha256' | 'bytes'>;

/** What a sender says about a file. */
type Details = Pick<
  Version,
  (typeof SENT)[number] | 'batchId' | 'url' | 'sidecarUrl' | 'isNameGuessed'
>;
const DETAILS = [...SENT, 'batchId', 'url', 'sidecarUrl', 'isNameGuessed'] as const;

interface Received {
  delivery: Delivery;
  batchId: string;
  /** Whether the sender is a system or an approver, and not a contributor. */
  isTrusted: boolean;
  /** The sender knows that the file is the one that the asset has, so there is no need to fetch it. */
  isSameFile?: boolean;
  /** For a feed's record: what tells the next import whether it has changed. */
  hashes?: Partial<RecordHashes>;
}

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

type Inherited = Pick<Version, 'name' | 'folder' | 'supplied' | 'isTrusted' | 'isNameGuessed'>;

/** What a delivery leaves unsaid is as before. A rejected proposal passes on nothing, except to its own file. */
function inheritedFrom(draft: Draft, { delivery, isSameFile }: Received): Inherited {
  const { asset } = draft;
  const { version } = incomingOf(draft) ?? newestOf(draft);
  const isSame = proposesNewFile(draft) && (isSameFile ?? delivery.blob?.sha256 === version.sha256);
  if (asset.incoming === null && hasRejectedProposal(draft) && !isSame)
    return { ...revisionNumbered(draft, asset.liveRevision), isNameGuessed: 0, isTrusted: 1 };
  return version.status === 'approved' ? { ...version, isTrusted: 1 } : version;
}

function detailsOf(
  { actor }: Draft,
  { delivery, batchId, isTrusted }: Received,
  before?: Inherited,
): Details {
  const { assetId, name, metadata } = delivery;
  // What is inherited is no more trusted than it was, unless this delivery states its own expiry.
  const inheritsDoubt =
    before?.isTrusted === 0 && fieldValue(metadata ?? {}, 'expiresAt') === undefined;
  return {
    batchId,
    receivedBy: actor,
    isTrusted: isTrusted && !inheritsDoubt ? 1 : 0,
    folder: delivery.folder ?? (assetId ? before?.folder : null) ?? null,
    sidecarSha256: delivery.sidecar?.sha256 ?? null,
    sidecarUrl: delivery.sidecarUrl ?? null,
    url: delivery.url ?? null,
    name: name ?? before?.name ?? nameInUrl(delivery.url),
    isNameGuessed: name === undefined ? (before?.isNameGuessed ?? 1) : 0,
    // A person's new version adds to the earlier metadata. A system's delivery replaces it.
    supplied: assetId ? { ...before?.supplied, ...metadata } : (metadata ?? before?.supplied ?? {}),
  };
}

/** If no sidecar comes with the same bytes, the one that came before is kept. */
function withSidecarOf(version: Version, details: Details): Details {
  return { ...details, sidecarSha256: details.sidecarSha256 ?? version.sidecarSha256 };
}

function hasSameDetails(version: Version, details: Details): boolean {
  return isSameIn(
    ['name', 'supplied', 'folder', 'sidecarSha256'],
    withSidecarOf(version, details),
    version,
  );
}

function isSameAnnouncement(version: Version, details: Details): boolean {
  return (
    isSameIn<Details>(['url', 'sidecarUrl'], version, details) && hasSameDetails(version, details)
  );
}

/** A sender who is limited to folders keeps the asset inside them. */
function takeOver({ asset, caller }: Draft, { receivedBy }: Details): void {
  Object.assign(asset, { uploadedBy: receivedBy, proposedBy: receivedBy });
  asset.allowedFolders = caller?.folders ?? asset.allowedFolders;
}

function addVersion(
  draft: Draft,
  number: number | null,
  details: Details,
  file: StoredFile | undefined,
): VersionRecord {
  const { asset, now } = draft;
  const version = {
    ...UNPROCESSED,
    assetId: asset.id,
    arrival: asset.arrivals,
    number,
    receivedAt: now,
    ...details,
  };
  const record: VersionRecord = { asset, version, steps: [] };
  draft.records.push(record);
  // The bytes of a URL come later, when the sender's folders are no longer known.
  asset.allowedFolders = (!file && draft.caller?.folders) || asset.allowedFolders;
  if (file) storeFile(draft, version, file);
  addSteps(record, file ? stepsFor(draft.config) : ['fetch', ...stepsFor(draft.config)]);
  startRun(draft, record);
  return record;
}

function storeFile({ now }: Draft, version: Version, { sha256, bytes }: StoredFile): void {
  Object.assign(version, { sha256, bytes, storedAt: now });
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
  // No rule approves what another sender has proposed, just because this one has added to it.
  if (isChanged && version.status !== 'approved' && version.receivedBy !== details.receivedBy)
    version.stagesFloor = strictest(version.stagesFloor, openStages(1));
  if (isChanged) Object.assign(version, withSidecarOf(version, details));
  const changes = changesBetween(before, reviewedContentOf(newest));
  // Under review, another name or folder alone leaves the approvals so far standing.
  const isMove =
    changes.length === 0 &&
    sidecarSha256 === version.sidecarSha256 &&
    version.status === 'awaiting_approval';
  if (isChanged && !isMove && needsNewReview(draft))
    beginReview(draft, `New metadata from ${details.receivedBy}`);
  if (isChanged) takeOver(draft, details);
  derive(draft);
  note(draft, 'asset.updated', { changes }, details.receivedBy);
  proceed(draft, outdatedSteps(draft, inputs));
}

/** Makes the incoming delivery the newest version, and cancels the one before if that is still open. */
function promote(draft: Draft, { version }: VersionRecord): void {
  const { asset } = draft;
  const voidedApprovals = noteVoidedApprovals(draft, 'A new version') ?? null;
  dropRejectedProposal(draft);
  const last = newestOf(draft);
  Object.assign(version, {
    number: Math.max(...draft.records.map((each) => each.version.number ?? 0)) + 1,
    stagesFloor: floorAfter(last, version),
    carried: carriedFrom(last.version),
    voidedApprovals,
  });

  cancelVersion(draft, last);
  // A proposed edit goes on with the new file, and the live file is again just as it was approved.
  const [live, kept] = [liveCheckpoint(draft), pick(asset, [...EDITED, 'path'])];
  if (live && !proposesNewFile(draft)) checkOut(draft, live);
  Object.assign(asset, kept, { arrival: version.arrival, incoming: null });
  takeOver(draft, version);
  note(draft, 'asset.received', {}, version.receivedBy);
}

/** What a new version needs at least, because of the version before it. */
function floorAfter(
  { asset, version: last }: VersionRecord,
  { receivedBy }: Version,
): Stage[] | null {
  const isApproved = last.status === 'approved';
  // If a person had to approve the last version, one has to approve this. A feed has its own setting.
  const wasManual = feedOf(asset) === null && (last.stages ?? []).length > 0;
  // No rule approves what is carried over from another sender's unreviewed file.
  const inherits = !isApproved && last.status !== 'rejected' && last.receivedBy !== receivedBy;
  // Edits outlast a version, so one that nobody has reviewed must not be approved along with the next.
  const floor = strictest(
    isApproved ? null : last.stagesFloor,
    openStages(wasManual || inherits ? 1 : 0),
  );
  return floor.length > 0 ? floor : null;
}

export interface Fetched {
  file: StagedBlob;
  sidecar?: StagedBlob;
  /** The name that the server gave. */
  name?: string;
}

/** Only the fetched bytes show whether a delivery is a new version. */
export function takeFetched(
  draft: Draft,
  record: VersionRecord,
  { file, sidecar, name }: Fetched,
): void {
  const { version } = record;
  if (name && version.isNameGuessed) Object.assign(version, { name, isNameGuessed: 0 });
  version.sidecarSha256 = sidecar?.sha256 ?? version.sidecarSha256;
  if (record === incomingOf(draft)) {
    draft.priority = version.priority;
    if (newestOf(draft).version.sha256 === file.sha256) {
      dropIncoming(draft);
      return updateDetails(draft, pick(version, DETAILS));
    }
    promote(draft, record);
  }
  storeFile(draft, version, file);
}

const UNPROCESSED = {
  status: 'processing',
  error: null,
  run: 0,
  review: 1,
  runState: 'closed',
  workflowId: '',
  runStartedAt: '',
  checkAt: null,
  priority: PRIORITY.interactive,
  stages: null,
  stagesFloor: null,
  stage: null,
  stageGroup: null,
  voidedApprovals: null,
  sha256: null,
  bytes: null,
  storedAt: null,
  type: null,
  width: null,
  height: null,
  duplicateOf: null,
  fingerprintSeq: null,
  pictureSince: null,
  lookedUp: {},
  sidecar: {},
  embedded: {},
  carried: {},
  derived: {},
  ruled: {},
  stepOutputs: [],
  text: null,
  tags: [],
  tagging: null,
  terms: [],
  unmappedTags: [],
} satisfies Partial<Version>;
