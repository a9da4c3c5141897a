import type { Generated } from 'kysely';
import type { DecideSignal } from '../../../../workflows/contract.ts';
import type { Stage } from '../../../assets/approval/stages.ts';
import type { FailedCheck, Quality } from '../../../assets/checks/checks.ts';
import type { Basis } from '../../../assets/life-cycle/revisions.ts';
import type { ReleaseWindow } from '../../../assets/release/release-window.ts';
import type { Metadata } from '../../../platform/metadata.ts';
import type { Tag } from '../../../processing/tagging/tagger.ts';
import type {
  Asset,
  AssetStatus,
  DECISION_ROUTES,
  Status,
  STEP_STATES,
  Timestamp,
  Version,
} from '../tables.ts';

export interface AssetTables {
  assets: AssetsTable;
  versions: VersionsTable;
  revisions: Revision;
  steps: StepsTable;
  stepCalls: StepCallsTable;
  renditions: RenditionsTable;
  /** The renditions as they were approved. They are part of the snapshot. */
  liveRenditions: Omit<RenditionsTable, 'arrival' | 'step'>;
  decisions: DecisionsTable;
  snapshots: SnapshotsTable;
}

interface AssetsTable {
  /** The order of arrival: the key for paging and for the search indexes. */
  seq: Generated<number>;
  id: string;
  /** The namespace of `externalId`. Uploads and webhooks share the empty one. */
  space: string;
  externalId: string | null;
  /** How many arrival numbers have been given out. */
  arrivals: number;
  /** The arrival number of the newest version. `status` is a copy of its status, for lists. */
  arrival: number;
  status: AssetStatus;
  /** The arrival number of a URL that was delivered for it, and that has not been fetched yet. */
  incoming: number | null;
  /** How many revision numbers have been given out. */
  revisions: number;
  /** What viewers, shares, delivery and targets get. */
  liveRevision: number | null;
  /** What is being processed or reviewed, or was last rejected, and whose change that is. */
  proposedRevision: number | null;
  proposedBy: string | null;
  /** Set from a withdrawal until the asset is approved again. */
  withdrawal: Withdrawal | null;
  path: string | null;
  edits: Metadata;
  tagEdits: { added: string[]; removed: string[] } | null;
  /** 1 if a contributor has corrected its tags since a person last approved it. */
  hasNewCorrections: Generated<0 | 1>;
  /** Who sent its newest version. */
  uploadedBy: string;
  /** The folders that it must stay inside, because whoever sent or edited it is limited to them. */
  allowedFolders: string[] | null;
  /** Where a person has moved the asset. This overrides the folder rules. */
  placement: { folder: string; name: string; isFromRename?: true } | null;
  createdAt: Timestamp;
  updatedAt: Timestamp;
  deletedAt: Timestamp | null;
  retiredAt: Timestamp | null;
  expiredAt: Timestamp | null;
  /** Set while it is under at least one hold. */
  heldAt: Timestamp | null;
  /** Set from when a rule's approval is drawn for a spot check, until a person gives a verdict. */
  spotCheck: { source: string; rank: number; arrival: number; approvedAt: Timestamp } | null;
  /** The most approval that a rule has asked of it, under the rules with that hash. */
  mostAsked: { rulesHash?: string; stages: Stage[] } | null;
  /**
   * For a feed's asset, hashes of the last record applied: as its sources wrote it, and after
   * merging.
   */
  rawRecordHash: number | null;
  metadataHash: number | null;
  contentRevision: string | null;
  modifiedAt: Timestamp | null;
}

export interface Withdrawal {
  by: string;
  comment: string | null;
  at: Timestamp;
}

/** A file with all that senders and people have said about it. A revision never changes. */
export interface Revision
  extends
    VersionKey,
    Pick<
      Version,
      'name' | 'folder' | 'supplied' | 'sidecarSha256' | 'receivedBy' | 'isTrusted' | 'batchId'
    >,
    Pick<Asset, 'edits' | 'tagEdits' | 'placement' | 'allowedFolders'> {
  number: number;
  author: string;
  createdAt: Timestamp;
}

export interface VersionKey {
  assetId: string;
  /** Numbers the asset's deliveries. Not every delivery turns out to be a new version. */
  arrival: number;
}

interface VersionsTable extends VersionKey {
  /** An incoming delivery has no number until its bytes turn out to be new. */
  number: number | null;
  batchId: string;
  name: string;
  /** 1 while the name is only the end of the URL. The server may give a better one. */
  isNameGuessed: Generated<0 | 1>;
  url: string | null;
  sidecarUrl: string | null;
  /** The file's folder at its source, if that folder is to be kept. */
  folder: string | null;
  receivedAt: Timestamp;
  receivedBy: string;
  /** 1 if its dates may take the live version down without a review. A contributor's may not. */
  isTrusted: 0 | 1;

  status: Status;
  error: string | null;
  run: number;
  workflowId: string;
  runStartedAt: Timestamp;
  priority: number;
  /** Whether the run has steps to do, waits for people, or is over. */
  runState: 'working' | 'waiting' | 'closed';
  /** If set, the sweep checks one interval after this time that the run's workflow exists. */
  checkAt: Timestamp | null;
  /** The run that began the current review. Decisions on earlier content no longer count. */
  review: number;
  /** The stages that the last review asked for: none if it was automatic, and null before any. */
  stages: Stage[] | null;
  /** From an edit until it is approved: the stages that the review must have at least. */
  stagesFloor: Stage[] | null;
  /** While it awaits approval: the stage that it waits at, and that stage's group. */
  stage: string | null;
  stageGroup: string | null;
  /** Until the next verdict: a sentence that says whose approvals a change has voided. */
  voidedApprovals: string | null;

  sha256: string | null;
  bytes: number | null;
  storedAt: Timestamp | null;
  sidecarSha256: string | null;
  type: string | null;
  width: number | null;
  height: number | null;
  duplicateOf: string | null;
  fingerprintSeq: number | null;
  /**
   * When the asset first had the picture with that fingerprint, in this version or an earlier one.
   */
  pictureSince: Timestamp | null;
  supplied: Metadata;
  lookedUp: Metadata;
  sidecar: Metadata;
  embedded: Metadata;
  /** Descriptive and rights fields of the version before, for when this one lacks them. */
  carried: Metadata;
  /** The file's properties, such as its colours, and what the business rules have set. */
  derived: Metadata;
  ruled: Metadata;
  stepOutputs: Generated<StepOutput[]>;
  text: string | null;
  tags: Tag[];
  /** The model behind the tags, and the key of its whole output in `results`. */
  tagging: { model: string; sha256: string; recipe: string; description?: string } | null;
  terms: string[];
  unmappedTags: string[];
  /** The alt text that the `describe` step wrote. */
  described: string | null;
  quality: Generated<Quality>;
  /** How well the picture matches that title. Null is for one that the model cannot read. */
  titleMatch: { title: string; score: number | null } | null;
  failedChecks: Generated<FailedCheck[]>;
}

/** What a custom step returned, apart from its renditions and warnings. */
export interface StepOutput {
  step: string;
  metadata: Metadata;
  tags: { label: string; confidence: number; term?: string }[];
  /** Its reason for rejecting the version. */
  reject?: string;
}

interface StepCallsTable extends VersionKey {
  step: string;
  /** The hashes of the tokens in the URLs that the service was handed. */
  filesHash: string;
  callbackHash: string;
  filesUntil: Timestamp;
  deadline: Timestamp;
  /** 1 once the service has answered 202. */
  isAccepted: 0 | 1;
  /** The body of its callback. */
  reply: string | null;
}

interface StepsTable extends VersionKey {
  name: string;
  /** 1 while it is running, but only waits for its service to call back. */
  isWaiting: 0 | 1;
  state: (typeof STEP_STATES)[number];
  /** The total over all runs. */
  attempts: number;
  /** Temporal's number for the newest attempt in this run. Only that attempt may commit. */
  latestAttempt: number;
  failures: number;
  interruptions: number;
  /** Attempts in a row that found a service unreachable, and since when. */
  outages: number;
  unreachableSince: Timestamp | null;
  /**
   * 1 if the step was skipped because something it needs was unavailable, and should run once that
   * is ready.
   */
  deferred: 0 | 1;
  error: string | null;
  /** For a failed step: its error, without the details that are specific to this asset. */
  cause: string | null;
  warnings: string[];
  startedAt: Timestamp | null;
  finishedAt: Timestamp | null;
}

interface RenditionsTable extends VersionKey {
  /** The step that made it. */
  step: string;
  name: string;
  type: string;
  width: number;
  height: number;
  sha256: string;
  bytes: number;
}

interface DecisionsTable extends VersionKey {
  seq: Generated<number>;
  id: string;
  review: number;
  decision: DecideSignal['decision'];
  approver: string;
  /** `proof` is a signal that proved who sent it. */
  route: (typeof DECISION_ROUTES)[number] | 'proof';
  /** The approver's groups when they decided. */
  groups: string[];
  comment: string | null;
  /** 1 if it turned out not to count, so that the person can decide again. */
  isSetAside: 0 | 1;
  decidedAt: Timestamp;
}

/** The live revision, with what was derived from it. Only this data may leave Millrace. */
interface SnapshotsTable extends VersionKey, ReleaseWindow {
  /** When the release window next opens or closes. */
  changesAt: Timestamp | null;
  /** The expiry for which `asset.expiring` has been sent. */
  announcedExpiry: Generated<string>;
  version: number;
  name: string;
  path: string;
  metadata: Metadata;
  terms: string[];
  tags: Tag[];
  takenAt: Timestamp;
  basis: Basis;
  /** 1 while a stricter rule asks for more than it was approved with. A rejection then takes it down. */
  lacksApprovals: Generated<0 | 1>;
  /** The dates that approvers have set ahead of a review. They outlast the edit, and an undo keeps them. */
  narrowing: ReleaseWindow;
}
