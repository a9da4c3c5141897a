import { v7 as uuid } from 'uuid';
import type { Metadata } from '../../platform/metadata.ts';
import { now, type Db, type Tx } from './catalog.ts';
import { feedOf } from './feed-of.ts';
import type { Asset, Entry, Version } from './tables.ts';

/** The journal entries that are sent to subscribers as events. */
export const EVENT_TYPES = [
  'asset.received',
  'asset.updated',
  'asset.awaiting_approval',
  'asset.approved',
  'asset.rejected',
  'asset.published',
  'asset.unpublished',
  'asset.expired',
  'asset.deleted',
  'asset.failed',
  'asset.cancelled',
  'asset.retired',
  'asset.restored',
  'asset.withdrawn',
  'asset.held',
  'asset.hold_lifted',
  'asset.expiring',
  'import.finished',
  'gallery.changed',
] as const;
export type EventType = (typeof EVENT_TYPES)[number];

/** All types of journal entry: the events, plus those that appear only in the audit trail. */
export type EntryType =
  | EventType
  | 'moved'
  | 'decision'
  | 'signal_ignored'
  | 'reopened'
  | 'retried'
  | 'reprocessed'
  | 'snapshot'
  | 'released'
  | 'purged'
  | 'resubmitted'
  | 'approvals_voided'
  | 'shared'
  | 'share_revoked'
  | 'downloaded'
  /** The asset was taken down, but could not be removed from a target. */
  | 'still_public'
  | 'target_forgotten'
  | 'spot_checked'
  | 'source_resumed'
  /** The asset was marked as an example or a counter-example of a term, or no longer is. */
  | 'taught'
  /** New rules were put in force, or an asset was brought in line with them. */
  | 'rules_applied'
  /** A restored catalog was closed, or checked against the targets and opened. */
  | 'closed'
  | 'reconciled'
  /** An import failed or was held, a target stays down, or a source's automatic approval has stopped. */
  | 'stalled';

/** The subject of entries that concern the whole installation. */
export const THE_CATALOG = 'catalog';

export function isEvent(type: EntryType): type is EventType {
  return type.includes('.');
}

export function eventsAfter(db: Db, position: number, limit: number): Promise<Entry[]> {
  return db
    .selectFrom('journal')
    .selectAll()
    .where('position', '>', position)
    .where('type', 'in', EVENT_TYPES)
    .orderBy('position')
    .limit(limit)
    .execute();
}

/**
 * Adds a journal entry in the same transaction as the change, so that the entry exists if and only
 * if the change committed.
 */
export async function writeEntry(
  tx: Tx,
  type: EntryType,
  subject: string,
  detail: Metadata,
): Promise<void> {
  await tx.db
    .insertInto('journal')
    .values({ id: uuid(), type, subject, actor: tx.actor, at: now(), detail })
    .execute();
  tx.workIn.add('journal');
}

export function journal(
  tx: Tx,
  type: EntryType,
  { asset, version }: { asset: Asset; version: Version },
  detail: Metadata = {},
): Promise<void> {
  return journalAll(tx, asset, [{ type, version, detail, actor: tx.actor }]);
}

/** Adds entries about an asset, each with what subscribers need to know of the asset and its version. */
export async function journalAll(
  { db, workIn }: Tx,
  asset: Asset,
  entries: { type: EntryType; version: Version; actor: string; detail: Metadata }[],
): Promise<void> {
  const { id, status, path, externalId } = asset;
  const rows = entries.map(({ type, actor, version: { number, name, batchId }, detail }) => ({
    id: uuid(),
    type,
    subject: id,
    actor,
    at: now(),
    detail: {
      id,
      version: number,
      status,
      name,
      path,
      externalId,
      feed: feedOf(asset),
      batchId,
      ...detail,
    },
  }));
  if (rows.length === 0) return;
  await db.insertInto('journal').values(rows).execute();
  workIn.add('journal');
}
