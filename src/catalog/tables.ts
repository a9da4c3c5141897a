import type { Generated, Selectable } from 'kysely';
import type {
  DecideSignal,
  ImportRun,
  PublishRun,
  Run,
  StepName,
} from '../../workflows/contract.ts';
import type { Caller } from '../access/caller.ts';
import type { ReleaseWindow } from '../approval/release-window.ts';
import type { Counts } from '../feeds/counts.ts';
import type { ImportOptions } from '../feeds/imports.ts';
import type { Plan } from '../feeds/planning/planner.ts';
import type { Metadata } from '../metadata/metadata.ts';
import type { Tag } from '../tagging/tagger.ts';
import type { EntryType } from './journal.ts';

/** ISO 8601 in UTC, which sorts and compares as text on every engine. */
export type Timestamp = string;

export const STATUSES = [
  'processing',
  'awaiting_approval',
  'approved',
  'rejected',
  'failed',
  'cancelled',
] as const;
export type Status = (typeof STATUSES)[number];

/** An asset has the status of its newest version, unless it has been taken down. */
export const ASSET_STATUSES = [...STATUSES, 'retired', 'expired'] as const;
export type AssetStatus = (typeof ASSET_STATUSES)[number];

export const IMPORT_STATES = ['running', 'paused', 'held', 'done', 'failed', 'cancelled'] as const;

export const STEP_STATES = ['pending', 'running', 'done', 'skipped', 'failed'] as const;
export const DECISION_ROUTES = ['api', 'cli', 'signal', 'rule'] as const;

/** Columns that hold JSON text, which the catalog hands back parsed. */
export const JSON_COLUMNS = new Set(
  `edits supplied lookedUp sidecar embedded derived tags tagging terms unmappedTags metadata warnings
  message result assetIds request options plan counts detail folders fence tagEdits placement
  sentHashes writtenProperties writtenTags`.split(
    /\s+/,
  ),
);

interface AssetsTable {
  /** The order of arrival: the key for paging and for the search indexes. */
  seq: Generated<number>;
  id: string;
  /** Whose `externalId` it is. Uploads and webhooks share the empty space. */
  space: string;
  externalId: string | null;
  /** How many arrival numbers have been given out. */
  arrivals: number;
  /** The newest version, and a copy of its status for lists. */
  arrival: number;
  status: AssetStatus;
  path: string | null;
  edits: Metadata;
  tagEdits: { added: string[]; removed: string[] } | null;
  /** Who sent its newest version. */
  uploadedBy: string;
  /** The folders that it must stay inside, because whoever sent or edited it is limited to them. */
  fence: string[] | null;
  /** Where a person has moved it, which outranks the rules. */
  placement: { folder: string; name: string } | null;
  createdAt: Timestamp;
  updatedAt: Timestamp;
  deletedAt: Timestamp | null;
  retiredAt: Timestamp | null;
  expiredAt: Timestamp | null;
  /** For a feed's asset, the last record applied: as its sources wrote it, and as it was merged. */
  quickPrint: number | null;
  metadataPrint: number | null;
  contentMark: string | null;
  modifiedAt: Timestamp | null;
}

export interface VersionKey {
  assetId: string;
  /** Counts the asset's deliveries, not all of which turn out to bring a new version. */
  arrival: number;
}

interface VersionsTable extends VersionKey {
  /** Null for a candidate: a URL for a known asset, which is a version only if its bytes are new. */
  number: number | null;
  batchId: string;
  name: string;
  url: string | null;
  sidecarUrl: string | null;
  /** The folder that it had where it came from, if that is to be kept. */
  folder: string | null;
  receivedAt: Timestamp;
  receivedBy: string;

  status: Status;
  error: string | null;
  run: number;
  workflowId: string;
  runStartedAt: Timestamp;
  priority: number;
  /** The sweep looks for the run's workflow one interval after this. Null once the run is over. */
  checkAt: Timestamp | null;
  /** The run that began the current review. Decisions made on earlier content have lapsed. */
  review: number;
  approvalsNeeded: number | null;
  /** From an edit until the next verdict: what was needed before it, which it must not lower. */
  approvalsFloor: number | null;

  sha256: string | null;
  bytes: number | null;
  storedAt: Timestamp | null;
  sidecarSha256: string | null;
  type: string | null;
  width: number | null;
  height: number | null;
  duplicateOf: string | null;
  supplied: Metadata;
  lookedUp: Metadata;
  sidecar: Metadata;
  embedded: Metadata;
  derived: Metadata;
  text: string | null;
  tags: Tag[];
  /** The model behind the tags, and the key of its whole output in `results`. */
  tagging: { model: string; sha256: string; recipe: string; description?: string } | null;
  terms: string[];
  unmappedTags: string[];
}

interface StepsTable extends VersionKey {
  name: StepName;
  state: (typeof STEP_STATES)[number];
  /** Over all runs. */
  attempts: number;
  /** Temporal's number for the newest attempt in this run: the only one that may commit. */
  fence: number;
  failures: number;
  interruptions: number;
  /** Attempts in a row that found a service unreachable, and since when. */
  outages: number;
  unreachableSince: Timestamp | null;
  /** 1 if the step was skipped for want of something, and is to run once that arrives. */
  deferred: 0 | 1;
  error: string | null;
  /** For a failed step: its error, less what is particular to this asset. */
  cause: string | null;
  warnings: string[];
  startedAt: Timestamp | null;
  finishedAt: Timestamp | null;
}

interface RenditionsTable extends VersionKey {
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
  route: (typeof DECISION_ROUTES)[number];
  comment: string | null;
  decidedAt: Timestamp;
}

/** An asset as it was last approved: all that may leave Millrace. */
interface SnapshotsTable extends VersionKey, ReleaseWindow {
  /** When the window next opens or closes. */
  changesAt: Timestamp | null;
  version: number;
  name: string;
  path: string;
  metadata: Metadata;
  terms: string[];
  tags: Tag[];
  takenAt: Timestamp;
}

export type OutboxMessage =
  | { kind: 'start'; run: Run }
  | { kind: 'decide'; signal: DecideSignal }
  | { kind: 'import'; run: ImportRun }
  | { kind: 'publish'; run: PublishRun }
  | { kind: 'cancel' };

interface OutboxTable {
  seq: Generated<number>;
  workflowId: string;
  message: OutboxMessage;
  priority: number;
  dueAt: Timestamp;
}

/** An action on every asset that a filter finds. It works from the oldest to the newest. */
interface JobsTable {
  id: string;
  request: unknown;
  requestedBy: string;
  /** The last asset dealt with, and the last that there was when the job was asked for. */
  cursor: number;
  lastSeq: number;
  total: number;
  changed: number;
  passedOver: number;
  createdAt: Timestamp;
  finishedAt: Timestamp | null;
}

interface ImportsTable {
  id: string;
  feed: string;
  state: (typeof IMPORT_STATES)[number];
  error: string | null;
  options: ImportOptions;
  requestedBy: string;
  run: number;
  recordsRead: number;
  plan: Plan | null;
  /** How many of the plan's changes have been applied: now, and when the run last went on. */
  cursor: number;
  resumedFrom: number;
  resumedAt: Timestamp;
  counts: Counts;
  createdAt: Timestamp;
  finishedAt: Timestamp | null;
}

/** A record that an import rejected, or sent into the pipeline. */
interface ImportItemsTable {
  seq: Generated<number>;
  importId: string;
  planId: string;
  outcome: 'created' | 'replaced' | 'updated' | 'rejected' | 'failed';
  key: string;
  file: string;
  position: string;
  reason: string | null;
  assetId: string | null;
  arrival: number | null;
}

/** Events and the audit trail. It is only ever added to. */
interface JournalTable {
  seq: Generated<number>;
  /** Given once the entry has committed, so that a reader who follows it misses none. */
  position: number | null;
  id: string;
  type: EntryType;
  /** The id of an asset or an import. */
  subject: string;
  actor: string;
  at: Timestamp;
  detail: Metadata;
}

interface PublicationsTable {
  target: string;
  assetId: string;
  state: 'deferred' | 'queued' | 'started' | 'done' | 'failed';
  run: number;
  /** The attempt that is at work. */
  claim: string | null;
  /** 1 if the asset has changed since that attempt began. */
  isStale: 0 | 1;
  attempts: number;
  failures: number;
  error: string | null;
  /** What the target has: its path, and that with its version. */
  path: string | null;
  published: string | null;
  /** How many more times to look for what a frozen worker wrote late, and when next. */
  rechecks: number;
  recheckAt: Timestamp | null;
  updatedAt: Timestamp;
}

/** Where an asset is in AEM, and how far publishing it there has got. */
interface AemPlacesTable {
  assetId: string;
  path: string;
  /** Where a move that is under way leads. */
  nextPath: string | null;
  /** 1 if Millrace uploads it, and 0 if it came from AEM. */
  isOwn: 0 | 1;
  /** The last folder that was made for it. */
  folder: string | null;
  /** What AEM has been sent and is yet to show, and since when. */
  stage: 'uploading' | 'uploaded' | 'moved' | null;
  sentAt: Timestamp | null;
  /** The SHA-256 of the wanted bytes, and their SHA-1, which AEM goes by. */
  content: string | null;
  sha1: string | null;
  /** The SHA-1 of all that Millrace has meant to upload. Any other file is someone else's. */
  sentHashes: string[];
  writtenProperties: string[];
  writtenTags: string[];
}

export interface Tables {
  aemPlaces: AemPlacesTable;
  transfers: {
    id: string;
    /** Signs its parts' URLs. */
    secret: string;
    owner: string;
    name: string;
    bytes: number;
    partSize: number;
    /** Set once it is completed. */
    assetId: string | null;
    isJoined: 0 | 1;
    expiresAt: Timestamp;
  };
  /** Those that an AEM client has created. Any other exists by having assets in it. */
  folders: { path: string };
  journal: JournalTable;
  /** Events that a subscriber has yet to take. One with no `dueAt` has spent its retries. */
  deliveries: {
    subscription: string;
    position: number;
    attempts: number;
    dueAt: Timestamp | null;
    error: string | null;
  };
  noticeCursors: { name: string; position: number; dueAt: Timestamp };
  publications: PublicationsTable;
  /** Every content that Millrace has meant to put at a path of a target. */
  publishedFiles: {
    target: string;
    path: string;
    assetId: string;
    sha256: string;
    isWanted: 0 | 1;
  };
  /** `period` is `all`, or an hour. */
  stepTotals: { period: string; step: StepName; shard: number } & Record<
    'finished' | 'failed' | 'retries' | 'waitMs' | 'workMs',
    number
  >;
  workers: { id: string; queues: string; seenAt: Timestamp };
  imports: ImportsTable;
  importItems: ImportItemsTable;
  importChunks: { importId: string; planId: string; first: number; data: string };
  /** Feed records whose assets were purged, and must not come back. */
  tombstones: { space: string; externalId: string };
  jobs: JobsTable;
  assets: AssetsTable;
  versions: VersionsTable;
  steps: StepsTable;
  renditions: RenditionsTable;
  decisions: DecisionsTable;
  snapshots: SnapshotsTable;
  outbox: OutboxTable;
  /** An asset holds its path and its snapshot's, by case-folded key. */
  paths: { key: string; assetId: string };
  /** Tags and keywords that gave an asset no term. */
  unmapped: { tag: string; seq: number };
  batchAssets: { batchId: string; seq: number };
  /** Answers already given, by idempotency key or webhook id. */
  receipts: {
    key: string;
    fingerprint: string | null;
    batchId: string;
    assetIds: string[];
    createdAt: Timestamp;
  };
  blobs: { sha256: string; key: string; bytes: number };
  /** Storage keys that are being written and that no blob has claimed yet. */
  reservations: { key: string; expiresAt: Timestamp };
  /** Finished work, by its input and by how it was done. */
  results: { sha256: string; recipe: string; result: unknown; doubtful: 0 | 1 };
  users: Caller & { passwordHash: string | null; oidcSubject: string | null; createdAt: Timestamp };
  credentials: {
    id: string;
    kind: 'token' | 'session' | 'link';
    name: string;
    hash: string;
    createdAt: Timestamp;
    expiresAt: Timestamp | null;
  };
  /** Recent wrong passwords, by name and by address. */
  guesses: { key: string; count: number; resetAt: Timestamp };
  shares: {
    id: string;
    hash: string;
    assetIds: string[];
    /** Those of its maker. */
    folders: string[] | null;
    passwordHash: string | null;
    createdBy: string;
    createdAt: Timestamp;
    expiresAt: Timestamp;
  };
  /** Single facts about the installation. */
  markers: { name: string; value: string };
}

export type Asset = Selectable<AssetsTable>;
export type Version = Selectable<VersionsTable>;
export type Step = Selectable<StepsTable>;
export type Rendition = Selectable<RenditionsTable>;
export type Decision = Selectable<DecisionsTable>;
export type Snapshot = Selectable<SnapshotsTable>;
export type ImportRow = Selectable<ImportsTable>;
export type ImportItem = Selectable<ImportItemsTable>;
export type Entry = Selectable<JournalTable>;
export type Publication = Selectable<PublicationsTable>;
export type JobRow = Selectable<JobsTable>;
export type OutboxRow = Selectable<OutboxTable>;
