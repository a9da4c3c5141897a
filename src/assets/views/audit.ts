import type { SelectQueryBuilder } from 'kysely';
import { z } from 'zod';
import { textsOf } from '../../platform/metadata.ts';
import { shortText } from '../../platform/validation.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { EntryType } from '../../storage/catalog/journal.ts';
import type { Entry, Tables } from '../../storage/catalog/tables.ts';
import { ADMIN, hasRole, type Caller } from '../access/caller.ts';
import { hideAddresses } from '../access/hide-addresses.ts';
import type { Change } from '../approval/changes.ts';
import { isInside } from '../metadata/places.ts';
import { describeChanges } from './describe-changes.ts';

const MOST_READ = 1000;

type Row = Pick<Entry, 'seq' | 'at' | 'actor' | 'type' | 'detail'>;

const auditEntrySchema = z.object({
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

export const auditQuerySchema = z.object({
  limit: z.coerce
    .number()
    .int()
    .min(1)
    .max(MOST_READ)
    .optional()
    .describe('By default, every entry'),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, "expected a page's `next`")
    .optional(),
  order: z
    .enum(['oldest', 'newest'])
    .optional()
    .describe('Which come first. By default, the oldest'),
  type: z
    .union([shortText(64), z.array(shortText(64)).max(20)])
    .optional()
    .describe('Only entries of these types'),
});
type AuditQuery = z.output<typeof auditQuerySchema>;

export const auditPageSchema = z.object({
  items: z.array(auditEntrySchema),
  next: z.string().nullable().describe('The `cursor` of the next page, if there is one'),
});
export type AuditPage = z.output<typeof auditPageSchema>;

/** Entries that are for approvers only. Reading or sharing an asset gives no right to its history. */
const NOT_FOR_SENDERS = ['held', 'hold_lifted', 'shared', 'share_revoked', 'downloaded'];

/** The journal's types for those that the trail shows. */
function journalTypes(types: string[]): EntryType[] {
  return types.flatMap((type) => [type, `asset.${type}`] as EntryType[]);
}

function entriesOf(db: Db, subject: string): SelectQueryBuilder<Tables, 'journal', Row> {
  return db
    .selectFrom('journal')
    .select(['seq', 'at', 'actor', 'type', 'detail'])
    .where('subject', '=', subject)
    .where('type', '!=', 'snapshot');
}

export async function hasAuditTrail(db: Db, subject: string): Promise<boolean> {
  return (await entriesOf(db, subject).limit(1).executeTakeFirst()) !== undefined;
}

/** Who or what changed an asset, and when, as far as the caller may know. It outlives even a purge. */
export async function auditTrail(
  db: Db,
  subject: string,
  { limit = Infinity, cursor, order = 'oldest', type }: AuditQuery = {},
  caller = ADMIN,
): Promise<AuditPage> {
  let entries = entriesOf(db, subject);
  let isTheirs: (row: Row) => boolean = () => true;
  if (!hasRole(caller, 'approver')) {
    entries = entries.where('type', 'not in', journalTypes(NOT_FOR_SENDERS));
    isTheirs = sinceFirstOf(
      await entries.where('actor', '=', caller.name).orderBy('seq').execute(),
    );
  }
  if (type) entries = entries.where('type', 'in', journalTypes([type].flat()));

  const [direction, beyond] =
    order === 'oldest' ? (['asc', '>'] as const) : (['desc', '<'] as const);
  // One entry more than the page holds shows that there is another page.
  const atOnce = Math.min(limit, MOST_READ) + 1;
  const found: Row[] = [];
  for (let last = cursor ? Number(cursor) : undefined; found.length <= limit;) {
    const rest = last === undefined ? entries : entries.where('seq', beyond, last);
    const rows = await rest.orderBy('seq', direction).limit(atOnce).execute();
    found.push(...rows.filter((row) => isTheirs(row) && isInReach(caller, row)));
    if (rows.length < atOnce) break;
    last = rows.at(-1)?.seq;
  }
  return {
    items: found
      .slice(0, limit)
      .map((row) => withShownError(caller, row))
      .map(({ seq, ...entry }) => ({
        ...entry,
        type: entry.type.replace('asset.', ''),
        version: versionOf(entry),
        summary: summaryOf(entry),
      })),
    next: found.length > limit ? String(found[limit - 1]?.seq) : null,
  };
}

function withShownError(caller: Caller, row: Row): Row {
  const { error } = row.detail;
  if (typeof error !== 'string') return row;
  return { ...row, detail: { ...row.detail, error: hideAddresses(caller, error) } };
}

function versionOf({ detail }: Pick<Entry, 'detail'>): number | null {
  return typeof detail.version === 'number' ? detail.version : null;
}

/** A sender sees the entries for versions that they sent or changed, starting at their first action on each. */
function sinceFirstOf(own: Row[]): (row: Row) => boolean {
  const firsts = new Map(own.reverse().map((row) => [versionOf(row), row.seq]));
  return (row) => row.seq >= (firsts.get(versionOf(row)) ?? Infinity);
}

function isInReach({ folders }: Caller, { detail }: Row): boolean {
  return [detail.path, detail.from, detail.to].every(
    (path) => typeof path !== 'string' || isInside(folders, path),
  );
}
