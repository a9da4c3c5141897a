import type { Generated } from 'kysely';
import type { Before } from '../../../assets/life-cycle/events/undo.ts';
import type { BudgetUsed } from '../../../assets/runs/retry-budget.ts';
import type { Counts } from '../../../sources/feeds/counts.ts';
import type { ImportOptions } from '../../../sources/feeds/imports.ts';
import type { Plan } from '../../../sources/feeds/planning/plan.ts';
import type { IMPORT_STATES, Timestamp } from '../tables.ts';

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
  /** How many of the plan's changes have been applied: so far, and when the run last resumed. */
  cursor: number;
  resumedFrom: number;
  resumedAt: Timestamp;
  counts: Counts;
  /**
   * The retry budget that this run has used to read the feed, and how many attempts in a row have
   * not reported back.
   */
  spent: (BudgetUsed & { lost?: number }) | null;
  /** The latest job that was asked to undo it. */
  undoJobId: string | null;
  createdAt: Timestamp;
  finishedAt: Timestamp | null;
}

/** A record that an import rejected, or sent into the pipeline. */
interface ImportItemsTable {
  seq: Generated<number>;
  importId: string;
  planId: string;
  outcome: 'created' | 'replaced' | 'updated' | 'retired' | 'rejected' | 'failed';
  key: string;
  file: string;
  position: string;
  reason: string | null;
  assetId: string | null;
  arrival: number | null;
  /** What an undo returns the asset to. There is none if the import created it. */
  before: Before | null;
  /** For a retirement: a hash of what caused it, which is the obsolete record or the whole feed. */
  causeHash: number | null;
  undoState: Generated<'stands' | 'undone' | 'left'>;
}

export interface IntakeTables {
  imports: ImportsTable;
  importItems: ImportItemsTable;
  importChunks: { importId: string; planId: string; first: number; data: string };
  /** Feed records whose assets were purged, and must not come back, also under a new URL. */
  tombstones: { space: string; externalId: string } & Record<
    'urlHashes' | 'contentRevision' | 'sha256',
    string | null
  >;
  /** Changes of imports that were undone, which no later import makes again. */
  undoneRecords: {
    space: string;
    /** The asset's key. For a file it is the record's, since a new URL may give the file another. */
    externalId: string;
    change: 'metadata' | 'file' | 'retirement';
    /** The record's `metadataHash`, or a retirement's `causeHash`. */
    hash: number | null;
    contentRevision: string | null;
    sha256: string | null;
  };
  transfers: {
    id: string;
    /** The secret that signs the upload URLs of the parts. */
    secret: string;
    owner: string;
    name: string;
    bytes: number;
    partSize: number;
    /** Set once the transfer is completed. */
    assetId: string | null;
    isJoined: 0 | 1;
    expiresAt: Timestamp;
  };
  /** Stored responses for repeated requests, by idempotency key or webhook id. */
  receipts: {
    key: string;
    fingerprint: string | null;
    batchId: string;
    assetIds: string[];
    createdAt: Timestamp;
  };
}
