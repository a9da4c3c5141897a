import type { StagedBlob } from '../../storage/blobs/blobs.ts';
import { feedOf } from '../../storage/catalog/feed-of.ts';
import { PRIORITY } from '../../storage/catalog/outbox.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import { strictest, openStages, type Stage } from '../approval/stages.ts';
import { carriedFrom } from '../metadata/carried.ts';
import type { VersionRecord } from '../records/records.ts';
import { newestOf, pick } from '../records/state.ts';
import { stepsFor } from '../steps/step-options.ts';
import type { Details } from './delivery-details.ts';
import { note, type Draft } from './draft.ts';
import { noteVoidedApprovals } from './review.ts';
import { dropRejectedProposal, returnToLive } from './return-to-live.ts';
import { proposesNewFile, EDITED } from './revisions.ts';
import { startRun, addSteps, cancelVersion } from './runs.ts';

export type StoredFile = Pick<StagedBlob, 'sha256' | 'bytes'>;

/** A sender who is limited to folders keeps the asset inside them. */
export function takeOver({ asset, caller }: Draft, { receivedBy }: Details): void {
  Object.assign(asset, { uploadedBy: receivedBy, proposedBy: receivedBy });
  asset.allowedFolders = caller?.folders ?? asset.allowedFolders;
}

export function addVersion(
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

export function storeFile({ now }: Draft, version: Version, { sha256, bytes }: StoredFile): void {
  Object.assign(version, { sha256, bytes, storedAt: now });
}

/** Makes the incoming delivery the newest version, and cancels the one before if that is still open. */
export function promote(draft: Draft, { version }: VersionRecord): void {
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
  const kept = pick(asset, [...EDITED, 'path']);
  if (!proposesNewFile(draft)) returnToLive(draft);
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
  described: null,
  quality: {},
  titleMatch: null,
  failedChecks: [],
} satisfies Partial<Version>;
