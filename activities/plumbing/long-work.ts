import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import { letOthersWrite } from '../../src/storage/catalog/bulk.ts';
import type { Catalog, Tx } from '../../src/storage/catalog/catalog.ts';
import { enqueue } from '../../src/storage/catalog/outbox.ts';
import type { ImportRow, JobRow } from '../../src/storage/catalog/tables.ts';
import type { Summary } from '../../workflows/contract.ts';

// What the activities of imports and jobs have in common.

const FULL_WINDOW_PAUSE_MS = 100;

/** Does `work` under the row's lock if it is running, and this is still its current run. */
type WhileRunning<Run, Row> = (
  catalog: Catalog,
  run: Run,
  work?: (tx: Tx, row: Row) => Promise<unknown>,
) => Promise<Summary>;

export function guardOfRuns<Run extends { number: number }, Row extends ImportRow | JobRow>(
  lock: (tx: Tx, run: Run) => Promise<Row>,
  countsOf: (row: Row) => Summary['counts'],
  workflowIdOf: (row: Row) => string,
): WhileRunning<Run, Row> {
  return (catalog, run, work) =>
    catalog.write(async (tx) => {
      const row = await lock(tx, run);
      const isRunning = (): boolean => row.run === run.number && row.state === 'running';
      if (isRunning()) await work?.(tx, row);
      // The first request to cancel is lost if it reaches Temporal before the workflow has started.
      else if (row.state === 'cancelled') await enqueue(tx, workflowIdOf(row), { kind: 'cancel' });
      const { state, error } = row;
      return { state, error, counts: countsOf(row), hasStopped: !isRunning() };
    });
}

/** The outcome of one transaction. It has no room while too many of its assets are being processed. */
interface Advance {
  summary: Summary;
  hadRoom: boolean;
}

/** Advances the work until it stops, its turn is over or the worker is stopping. */
export async function takeTurn(
  turnMs: number,
  stopping: AbortSignal,
  advance: () => Promise<Advance>,
): Promise<Summary> {
  const { cancellationSignal: signal } = Context.current();
  for (const deadline = Date.now() + turnMs; ;) {
    const { summary, hadRoom } = await advance();
    if (summary.hasStopped || Date.now() > deadline || stopping.aborted) return summary;
    await (hadRoom ? letOthersWrite(signal) : sleep(FULL_WINDOW_PAUSE_MS, undefined, { signal }));
  }
}
