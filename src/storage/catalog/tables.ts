import type { Generated, Selectable } from 'kysely';
import type {
  DecideSignal,
  ImportRun,
  JobRun,
  PublishRun,
  Run,
} from '../../../workflows/contract.ts';
import type { Measure } from '../../assets/checks/config.ts';
import type { AccessTables } from './tables/access.ts';
import type { AssetTables } from './tables/assets.ts';
import type { HoldTables } from './tables/holds.ts';
import type { IntakeTables } from './tables/intake.ts';
import type { OperationTables } from './tables/operations.ts';
import type { PictureTables } from './tables/pictures.ts';
import type { PublishingTables } from './tables/publishing.ts';

export type { Revision, StepOutput, VersionKey, Withdrawal } from './tables/assets.ts';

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
export const ASSET_STATUSES = [...STATUSES, 'retired', 'expired', 'held'] as const;
export type AssetStatus = (typeof ASSET_STATUSES)[number];

export const IMPORT_STATES = ['running', 'paused', 'held', 'done', 'failed', 'cancelled'] as const;

export const JOB_STATES = ['running', 'done', 'failed', 'cancelled'] as const;

export const STEP_STATES = ['pending', 'running', 'done', 'skipped', 'failed'] as const;
export const DECISION_ROUTES = ['api', 'cli', 'signal', 'rule', 'step'] as const;

/** Columns that hold JSON text, which the catalog hands back parsed. */
export const JSON_COLUMNS = new Set(
  `edits supplied lookedUp sidecar embedded derived tags tagging terms unmappedTags metadata warnings
  message result assetIds request options plan counts detail folderIds allowedFolders tagEdits placement
  sentHashes writtenProperties writtenTags report rules spent carried stages stagesFloor mostAsked groups
  stepOutputs ruled basis narrowing withdrawal before passedOverAssets quality titleMatch failedChecks spotCheck`.split(
    /\s+/,
  ),
);

export type OutboxMessage =
  | { kind: 'start'; run: Run }
  | { kind: 'decide'; signal: DecideSignal }
  | { kind: 'import'; run: ImportRun }
  | { kind: 'publish'; run: PublishRun; isRemoval?: boolean }
  | { kind: 'job'; run: JobRun; summary: string }
  | { kind: 'housekeeping' }
  | { kind: 'calledBack' }
  | { kind: 'cancel' };

interface OutboxTable {
  seq: Generated<number>;
  workflowId: string;
  message: OutboxMessage;
  priority: number;
  dueAt: Timestamp;
}

export interface Tables
  extends
    AccessTables,
    AssetTables,
    HoldTables,
    IntakeTables,
    OperationTables,
    PictureTables,
    PublishingTables {
  outbox: OutboxTable;
  /**
   * The paths in use, by case-folded key. An asset reserves both its own path and its snapshot's.
   */
  paths: { key: string; assetId: string };
  formerPaths: { key: string; assetId: string };
  /** Tags and keywords that gave an asset no term. */
  unmapped: { tag: string; seq: number };
  /** What a search can be sorted by, for each index. */
  sortKeys: {
    seq: number;
    searchIndex: string;
    name: string;
    takenAt: string;
    bytes: number;
    rating: number;
    /** The other numeric fields, as JSON. Only SQL reads them. */
    numbers: unknown;
  } & Record<Measure, number>;
  batchAssets: { batchId: string; seq: number };
  blobs: { sha256: string; key: string; bytes: number };
  /** Storage keys that are being written and that no blob has claimed yet. */
  reservations: { key: string; expiresAt: Timestamp };
  /** Cached results, keyed by the input's hash and the recipe that produced them. */
  results: { sha256: string; recipe: string; result: unknown; doubtful: 0 | 1 };
  /**
   * Renditions that reprocessing has replaced, and when. They are dropped after their retention.
   */
  supersededRenditions: { sha256: string; supersededAt: Timestamp };
  /** Named values that record the installation's state. */
  markers: { name: string; value: string };
}

export type Asset = Selectable<Tables['assets']>;
export type Version = Selectable<Tables['versions']>;
export type Step = Selectable<Tables['steps']>;
export type Rendition = Selectable<Tables['renditions']>;
export type Decision = Selectable<Tables['decisions']>;
export type Snapshot = Selectable<Tables['snapshots']>;
export type ImportRow = Selectable<Tables['imports']>;
export type ImportItem = Selectable<Tables['importItems']>;
export type WithdrawnFile = Tables['withdrawnFiles'];
export type Hold = Tables['holds'];
export type Entry = Selectable<Tables['journal']>;
export type Publication = Selectable<Tables['publications']>;
export type JobRow = Selectable<Tables['jobs']>;
export type RuleSet = Tables['ruleSets'];
export type OutboxRow = Selectable<OutboxTable>;
