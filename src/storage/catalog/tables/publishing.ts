import type { Generated } from 'kysely';
import type { Metadata } from '../../../platform/metadata.ts';
import type { EntryType } from '../journal.ts';
import type { Timestamp } from '../tables.ts';

/** Events and the audit trail. The table is append-only. */
interface JournalTable {
  seq: Generated<number>;
  /**
   * Assigned after the entry commits, so that a reader who pages by position never skips an entry.
   */
  position: number | null;
  id: string;
  type: EntryType;
  /** The id of an asset or an import, or the key of a gallery. */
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
  /** Identifies the attempt that is running. */
  claim: string | null;
  /** 1 if the asset has changed since that attempt began. */
  isStale: 0 | 1;
  attempts: number;
  failures: number;
  error: string | null;
  /** Why it last failed for good, or why its removal is overdue. */
  cause: string | null;
  /**
   * What is on the target: `path` is the asset's path, and `published` is that path plus the
   * version.
   */
  path: string | null;
  published: string | null;
  /**
   * How many more times to check the target for late writes by a frozen worker, and when to check
   * next.
   */
  rechecks: number;
  recheckAt: Timestamp | null;
  /** Set from a takedown until the asset's files have left the target. */
  removingSince: Timestamp | null;
  updatedAt: Timestamp;
}

/** Where an asset is in AEM, and how far publishing it there has got. */
interface AemPlacesTable {
  assetId: string;
  path: string;
  /** The destination of a move that is in progress. */
  nextPath: string | null;
  /** 1 if Millrace uploads it, and 0 if it came from AEM. */
  isOwn: 0 | 1;
  /** The last folder that Millrace created in AEM for this asset. */
  folder: string | null;
  /** The upload or move that AEM does not show yet, and when it was sent. */
  stage: 'uploading' | 'uploaded' | 'moved' | null;
  sentAt: Timestamp | null;
  /** The SHA-256 of the bytes to publish, and their SHA-1, which is the hash that AEM reports. */
  content: string | null;
  sha1: string | null;
  /**
   * The SHA-1 of every file that Millrace has tried to upload. A file with another hash is someone
   * else's.
   */
  sentHashes: string[];
  writtenProperties: string[];
  writtenTags: string[];
}

export interface PublishingTables {
  journal: JournalTable;
  /** How far the journal has been read for each subscriber and each target. */
  journalCursors: { name: string; position: number };
  /** Events not yet delivered to a subscriber. A row with no `dueAt` has used up its retries. */
  deliveries: {
    subscription: string;
    position: number;
    attempts: number;
    dueAt: Timestamp | null;
    error: string | null;
  };
  /**
   * Assets that have matched a subscription's filter. The subscriber gets their takedown events
   * even if they no longer match.
   */
  followed: { subscription: string; assetId: string };
  noticeCursors: { name: string; position: number; dueAt: Timestamp };
  /** Galleries whose `gallery.changed` waits for a burst to end, though not beyond `latestAt`. */
  changedGalleries: { key: string; dueAt: Timestamp; latestAt: Timestamp };
  publications: PublicationsTable;
  /** Every file that Millrace has written, or was about to write, at a path on a target. */
  publishedFiles: {
    target: string;
    path: string;
    assetId: string;
    sha256: string;
    isWanted: 0 | 1;
  };
  aemPlaces: AemPlacesTable;
}
