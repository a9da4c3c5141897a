import { z } from 'zod';
import { textsOf } from '../../platform/metadata.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { EntryType } from '../../storage/catalog/journal.ts';
import type { Entry } from '../../storage/catalog/tables.ts';
import type { Change } from '../approval/changes.ts';
import { describeChanges } from './describe-changes.ts';

export const auditEntrySchema = z.object({
  at: z.string(),
  actor: z.string(),
  type: z.string(),
  version: z.int().nullable(),
  summary: z.string(),
  detail: z.record(z.string(), z.unknown()),
});
export type AuditEntry = z.output<typeof auditEntrySchema>;

const SUMMARISED = [
  'to',
  'source',
  'term',
  'as',
  'target',
  'decision',
  'stage',
  'fields',
  'step',
  'share',
  'expiresAt',
  'error',
  'reason',
  'comment',
];

/** A verdict repeats the comment of the decision before it. */
const VERDICTS: EntryType[] = ['asset.approved', 'asset.rejected'];

function summaryOf({ type, detail }: Pick<Entry, 'type' | 'detail'>): string {
  if (VERDICTS.includes(type)) return '';
  if (type === 'spot_checked') {
    const verdict = detail.decision === 'wrong' ? 'wrong' : 'right';
    return [`The automatic approval was ${verdict}.`, ...textsOf(detail.comment)].join(' ');
  }
  if (type === 'source_resumed')
    return `Rules approve the files of ${textsOf(detail.source).join()} again.`;
  const changes = (detail.changes ?? []) as Change[];
  if (changes.length > 0) return describeChanges(changes);
  // The stage of a review that has no groups goes without saying.
  const named = SUMMARISED.filter((name) => name !== 'stage' || detail.stage !== 'approval');
  return named.flatMap((name) => textsOf(detail[name])).join(', ');
}

/** Who or what changed an asset, and when, oldest first. It outlives even a purge. */
export async function auditTrail(db: Db, assetId: string): Promise<AuditEntry[]> {
  const entries = await db
    .selectFrom('journal')
    .select(['at', 'actor', 'type', 'detail'])
    .where('subject', '=', assetId)
    .where('type', '!=', 'snapshot')
    .orderBy('seq')
    .execute();
  return entries.map((entry) => ({
    ...entry,
    type: entry.type.replace('asset.', ''),
    version: typeof entry.detail.version === 'number' ? entry.detail.version : null,
    summary: summaryOf(entry),
  }));
}

/** Entries that are for approvers only. Reading or sharing an asset gives no right to its history. */
const NOT_FOR_SENDERS = ['held', 'hold_lifted', 'shared', 'share_revoked', 'downloaded'];

/** Keeps the entries for versions that this user sent or changed, starting at their first action on each. */
export function sinceSentBy(name: string, trail: AuditEntry[]): AuditEntry[] {
  const theirs = new Set<number | null>();
  return trail.filter(({ actor, type, version }) => {
    if (NOT_FOR_SENDERS.includes(type)) return false;
    if (actor === name) theirs.add(version);
    return theirs.has(version);
  });
}
