import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { Refusal } from '../../platform/errors.ts';
import { fieldConditionsSchema } from '../../processing/rules/condition.ts';
import { now, type Catalog, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { writeEntry } from '../../storage/catalog/journal.ts';
import { writeMarker } from '../../storage/catalog/markers.ts';
import { enqueue } from '../../storage/catalog/outbox.ts';
import type { ImportRow } from '../../storage/catalog/tables.ts';
import type { Config } from '../services.ts';
import type { Feed } from './config.ts';
import { hasOnlyFailures, noCounts, withTotal } from './counts.ts';
import { settleOutcomes } from './outcomes.ts';

export const importOptionsSchema = z.strictObject({
  dryRun: z.boolean().optional(),
  reapply: z.boolean().optional().describe('Also take records whose import was undone'),
  limit: z.int().min(1).optional().describe('Take only this many new or changed records'),
  where: fieldConditionsSchema.optional().describe('Take only these records'),
});
export type ImportOptions = z.output<typeof importOptionsSchema>;

export const IMPORT_COMMANDS = ['pause', 'resume', 'confirm', 'cancel'] as const;
export type ImportCommand = (typeof IMPORT_COMMANDS)[number];

export function feedNamed(config: Config, name: string): Feed {
  const feed = config.feeds.get(name);
  if (feed) return feed;
  const known = [...config.feeds.keys()].join(', ') || 'none';
  throw new Refusal('not-found', `There is no feed "${name}". The configuration has: ${known}.`);
}

export function findImport(db: Db, id: string): Promise<ImportRow> {
  return db
    .selectFrom('imports')
    .selectAll()
    .where('id', '=', id)
    .executeTakeFirstOrThrow(() => new Refusal('not-found', `There is no import ${id}.`));
}

/** The latest imports, and any earlier one that has not ended, since that may be blocking its feed. */
export function latestImports(db: Db, limit: number): Promise<ImportRow[]> {
  const ids = db.selectFrom('imports').select('id');
  const latest = db.selectFrom(ids.orderBy('id', 'desc').limit(limit).as('latest')).select('id');
  return db
    .selectFrom('imports')
    .selectAll()
    .where('id', 'in', latest.union(ids.where('finishedAt', 'is', null)))
    .orderBy('id', 'desc')
    .execute();
}

/**
 * Call this before any change to an import. It locks the whole feed, so that its runs cannot
 * overlap.
 */
export async function lockImport(tx: Tx, id: string): Promise<ImportRow> {
  await tx.engine.lock(tx.db, `feed ${(await findImport(tx.db, id)).feed}`);
  return findImport(tx.db, id);
}

export async function updateImport(
  tx: Tx,
  row: ImportRow,
  changes: Partial<ImportRow>,
): Promise<void> {
  await tx.db.updateTable('imports').set(changes).where('id', '=', row.id).execute();
  Object.assign(row, changes);
}

export async function openImportsOf(db: Db, feed: string): Promise<ImportRow[]> {
  const open = db
    .selectFrom('imports')
    .selectAll()
    .where('feed', '=', feed)
    .where('finishedAt', 'is', null);
  return (await open.execute()).filter(({ options }) => !options.dryRun);
}

export async function requireNoUndo(db: Db, feed: string): Promise<void> {
  const undoing = await db
    .selectFrom('jobs')
    .innerJoin('imports', 'imports.undoJobId', 'jobs.id')
    .select('imports.id')
    .where('jobs.finishedAt', 'is', null)
    .where('feed', '=', feed)
    .executeTakeFirst();
  if (undoing)
    throw new Refusal('conflict', `Import ${undoing.id} of this feed is still being undone.`);
}

/** A dry run changes nothing, so it neither waits for another run nor replaces a held one. */
export function requestImport(
  catalog: Catalog,
  feed: string,
  options: ImportOptions,
  requestedBy: string,
): Promise<ImportRow> {
  return catalog.write(async (tx) => {
    await tx.engine.lock(tx.db, `feed ${feed}`);
    if (!options.dryRun) await requireNoUndo(tx.db, feed);
    for (const other of options.dryRun ? [] : await openImportsOf(tx.db, feed)) {
      if (other.state !== 'held') {
        const remedy =
          other.state === 'paused' ? 'Resume or cancel it' : 'Wait for it, or cancel it';
        throw new Refusal(
          'conflict',
          `Import ${other.id} of this feed is still ${other.state}. ${remedy}.`,
        );
      }
      await finishImport(tx, other, 'cancelled', 'A later run replaced it.');
    }

    const row = await tx.db
      .insertInto('imports')
      .values({
        id: uuid(),
        feed,
        state: 'running',
        options,
        requestedBy,
        run: 0,
        recordsRead: 0,
        cursor: 0,
        resumedFrom: 0,
        resumedAt: now(),
        counts: noCounts(),
        createdAt: now(),
      })
      .returningAll()
      .executeTakeFirstOrThrow();
    await startImportRun(tx, row);
    return row;
  });
}

export function importWorkflowId({ feed, id, run }: ImportRow): string {
  return `import-${feed}_${id}_run${run}`;
}

/** Starts a new run, which supersedes the previous one. A paused or held import has no workflow. */
export async function startImportRun(tx: Tx, row: ImportRow): Promise<void> {
  const resumed = { resumedAt: now(), resumedFrom: row.cursor };
  await updateImport(tx, row, {
    state: 'running',
    run: row.run + 1,
    spent: null,
    error: null,
    ...resumed,
  });
  await enqueue(tx, importWorkflowId(row), {
    kind: 'import',
    run: { importId: row.id, number: row.run },
  });
}

export async function finishImport(
  tx: Tx,
  row: ImportRow,
  ending: 'done' | 'failed' | 'cancelled',
  reason: string | null = null,
): Promise<void> {
  const counts = await settleOutcomes(tx, row);
  await tx.db.deleteFrom('importChunks').where('importId', '=', row.id).execute();
  if (ending === 'done' && row.plan && !row.options.dryRun) {
    await writeMarker(tx.db, `sources ${row.feed}`, JSON.stringify(row.plan.sourceCounts));
  }
  const isInVain = ending === 'done' && !row.options.dryRun && hasOnlyFailures(counts);
  const [state, error] = isInVain
    ? (['failed', 'No record could be imported. Its report gives the reason for each.'] as const)
    : [ending, reason];
  await updateImport(tx, row, { state, error, counts, finishedAt: now() });
  if (row.options.dryRun) return;
  const { id, feed } = row;
  await writeEntry(tx, 'import.finished', id, {
    id,
    feed,
    state,
    error,
    counts: withTotal(counts),
  });
  if (state === 'failed') await writeEntry(tx, 'stalled', id, { feed, state, reasons: error });
}

const COMMANDS_APPLY_TO: Record<ImportCommand, ImportRow['state'][]> = {
  pause: ['running'],
  resume: ['paused'],
  confirm: ['held'],
  cancel: ['running', 'paused', 'held'],
};

/** Pausing or cancelling an import does not stop assets that are already in the pipeline. */
export function commandImport(
  catalog: Catalog,
  id: string,
  command: ImportCommand,
): Promise<ImportRow> {
  return catalog.write(async (tx) => {
    const row = await lockImport(tx, id);
    const states = COMMANDS_APPLY_TO[command];
    if (!states.includes(row.state)) {
      throw new Refusal(
        'conflict',
        `The import is ${row.state}; ${command} is for one that is ${states.join(' or ')}.`,
      );
    }
    // Cancel the workflow, which is the only way to interrupt the minutes spent reading a large
    // feed.
    if (row.state === 'running') await enqueue(tx, importWorkflowId(row), { kind: 'cancel' });
    if (command === 'pause') await updateImport(tx, row, { state: 'paused' });
    else if (command === 'cancel') await finishImport(tx, row, 'cancelled');
    else await startImportRun(tx, row);
    return row;
  });
}
