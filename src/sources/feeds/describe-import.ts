import { z } from 'zod';
import { changeSchema } from '../../assets/approval/changes.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { IMPORT_STATES, type ImportRow } from '../../storage/catalog/tables.ts';
import { inFlight } from './apply.ts';
import { countsSchema, withTotal, type Counts } from './counts.ts';
import { importWorkflowId } from './imports.ts';
import { countsSoFar } from './outcomes.ts';

export const importSchema = z
  .object({
    id: z.string().describe('Also the batch id of the assets that it changed'),
    feed: z.string(),
    state: z.enum(IMPORT_STATES),
    error: z.string().nullable().describe('Also while reading the feed is being retried'),
    dryRun: z.boolean(),
    counts: countsSchema.describe('So far; or, for a dry run or a held one, as they would be'),
    mayBeReplaced: z
      .int()
      .describe(
        'For a dry run or a held one: how many of `replaced` will be `updated` instead if their download has the same bytes',
      ),
    holdReasons: z.array(z.string()),
    notes: z.array(z.string()),
    examples: z.array(
      z.object({
        change: z.string(),
        key: z.string(),
        path: z.string().nullable(),
        changes: z.array(changeSchema).optional(),
      }),
    ),
    progress: z.object({
      recordsRead: z.int(),
      changes: z.int().nullable().describe('Null until every source has been read'),
      finished: z.int().describe('Of the changes, whether they were made or failed'),
      made: z.int().describe('Of the finished, those that did not fail'),
      perSecond: z.number().nullable(),
      secondsLeft: z.int().nullable(),
    }),
    undoJobId: z.string().nullable().describe('The latest job that was asked to undo it'),
    workflowId: z.string(),
    createdAt: z.string(),
    finishedAt: z.string().nullable(),
  })
  .meta({ id: 'Import' });
export type ImportView = z.output<typeof importSchema>;

const BLOCKS_ITS_FEED =
  'No other import of this feed can start, by its schedule or otherwise, until this one is resumed or cancelled.';

/** A dry run and a held import have applied nothing, so they show what they would do. */
export function plannedCountsOf({ options, state, plan }: ImportRow): Counts | undefined {
  return options.dryRun || state === 'held' ? plan?.counts : undefined;
}

/** How far an import is, with that many of its assets still in the pipeline. */
export function paceOf(
  { plan, state, cursor, resumedAt, resumedFrom }: ImportRow,
  busy: number,
): Pick<ImportView['progress'], 'finished' | 'perSecond' | 'secondsLeft'> {
  const finished = Math.max(0, cursor - busy);
  if (!plan || state !== 'running' || finished <= resumedFrom)
    return { finished, perSecond: null, secondsLeft: null };
  const perSecond = (finished - resumedFrom) / ((Date.now() - Date.parse(resumedAt)) / 1000);
  return { finished, perSecond, secondsLeft: Math.ceil((plan.changes - finished) / perSecond) };
}

export async function describeImport(db: Db, row: ImportRow): Promise<ImportView> {
  const { plan, finishedAt, options } = row;
  const planned = plannedCountsOf(row);
  const counts = planned ?? (finishedAt ? row.counts : await countsSoFar(db, row));

  const busy = finishedAt ? [] : await inFlight(db, row.id);
  const retrying = busy.filter(({ error }) => error !== null);
  const waits = retrying
    .slice(0, 1)
    .map(({ error }) => `Downloads being tried again: ${retrying.length}. ${error}`);
  const isBlocking = row.state === 'paused' && !options.dryRun;
  const pace = paceOf(row, busy.length);
  return {
    id: row.id,
    feed: row.feed,
    state: row.state,
    error: row.error,
    dryRun: options.dryRun ?? false,
    counts: withTotal(counts),
    mayBeReplaced: planned ? (plan?.mayBeReplaced ?? planned.replaced) : 0,
    holdReasons: plan?.holdReasons ?? [],
    notes: [...(plan?.notes ?? []), ...waits, ...(isBlocking ? [BLOCKS_ITS_FEED] : [])],
    examples: plan?.examples ?? [],
    progress: {
      recordsRead: plan ? withTotal(plan.counts).records : row.recordsRead,
      changes: plan?.changes ?? null,
      ...pace,
      made: Math.max(0, pace.finished - counts.failed),
    },
    undoJobId: row.undoJobId,
    workflowId: importWorkflowId(row),
    createdAt: row.createdAt,
    finishedAt,
  };
}
