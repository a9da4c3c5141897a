import { now, type Catalog, type Tx } from '../../storage/catalog/catalog.ts';
import { isClosed } from '../../storage/catalog/closure.ts';
import { IS_BEING_REMOVED } from '../../storage/catalog/conditions.ts';
import { enqueue, PRIORITY } from '../../storage/catalog/outbox.ts';
import type { Publication } from '../../storage/catalog/tables.ts';
import type { Services } from '../services.ts';
import { destinationsOf } from './config.ts';
import { isSearch, lockPublication, updatePublication } from './publications.ts';

/**
 * The most publish workflows open for each target. An unreachable target ties up only this many,
 * however long its backlog.
 */
const WINDOW = 50;

export function publishWorkflowId({ target, assetId, run }: Publication): string {
  return `publish-${target}_${assetId}_run${run}`;
}

export async function startPublishing(tx: Tx, row: Publication): Promise<void> {
  await updatePublication(tx, row, {
    state: 'started',
    run: row.run + 1,
    failures: 0,
    recheckAt: null,
  });
  const run = { target: row.target, assetId: row.assetId, number: row.run };
  const isRemoval = row.removingSince !== null || isSearch(row);
  const priority = isRemoval ? PRIORITY.removal : PRIORITY.interactive;
  await enqueue(tx, publishWorkflowId(row), { kind: 'publish', run, isRemoval }, priority);
}

/** Starts a workflow for each publication that is due, as far as its target's window allows. */
export async function startDuePublications({ catalog, config }: Services): Promise<boolean> {
  let hasStarted = false;
  for (const target of destinationsOf(config).keys()) {
    const due = await dueOn(catalog, target);
    if (due.length === 0) continue;
    hasStarted = true;
    await catalog.write(async (tx) => {
      for (const { assetId, run } of due) {
        const row = await lockPublication(tx, { target, assetId });
        if (row?.run === run) await startPublishing(tx, row);
      }
    });
  }
  return hasStarted;
}

/** Removals have a window of their own, so no other work can keep them waiting. */
async function dueOn({ db }: Catalog, target: string): Promise<Publication[]> {
  const all = db.selectFrom('publications').selectAll().where('target', '=', target);
  const started = await all.where('state', '=', 'started').execute();
  const removing = started.filter(({ removingSince }) => removingSince !== null);
  const overdue = removing.filter(({ cause }) => cause !== null).length;
  const toRemove = all.where(IS_BEING_REMOVED).where('state', '=', 'queued');
  // Removals that keep failing take turns among themselves, and never keep a new one waiting.
  const removals = [
    ...(await toRemove
      .where('cause', 'is', null)
      .limit(roomBeside(removing.length - overdue))
      .execute()),
    ...(await toRemove
      .where('cause', 'is not', null)
      .orderBy('updatedAt')
      .limit(roomBeside(overdue))
      .execute()),
  ];

  const room = roomBeside(started.length - removing.length);
  if (room === 0 || removals.length > 0 || (await isClosed(db))) return removals;
  const doubtful = await all
    .where('recheckAt', '<=', now())
    .where('state', '=', 'done')
    .limit(room)
    .execute();
  // Changes to what is already published go before first appearances.
  const queued = await all
    .where('state', '=', 'queued')
    .where('removingSince', 'is', null)
    .orderBy('run', 'desc')
    .limit(room)
    .execute();
  return [...doubtful, ...queued].slice(0, room);
}

function roomBeside(started: number): number {
  return Math.max(0, WINDOW - started);
}
