import { isRunning, type Temporal } from '../../platform/temporal/connection.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import type { Services } from '../services.ts';

/** A kind of work that the catalog tracks in numbered runs, each of which has a workflow. */
export interface RunKind<Row> {
  /** The open runs that are to be looked up now. */
  due(services: Services): Promise<Row[]>;
  /** Set if `due` gives at most so many at a time. */
  batch?: number;
  /** Says whether this process is the one to look the run up. It is for kinds that have many open runs. */
  claim?(services: Services, row: Row): Promise<boolean>;
  /** Is told that the run's workflow is running. */
  onFound?(services: Services, row: Row): Promise<void>;
  workflowIdOf(row: Row): string;
  /** Locks the work, and gives it as it is now if it still has an open run. */
  lockIfOpen(tx: Tx, row: Row, services: Services): Promise<Row | undefined>;
  startNextRun(tx: Tx, row: Row, services: Services): Promise<unknown>;
}

/** Starts the next run wherever an open one has no workflow, and none is on its way in the outbox. */
export async function replaceLostRuns<Row>(
  services: Services,
  temporal: Temporal,
  kind: RunKind<Row>,
): Promise<'more' | void> {
  const outbox = services.catalog.db.selectFrom('outbox').select('seq');
  const due = await kind.due(services);
  const errors: unknown[] = [];
  for (const row of due) {
    const workflowId = kind.workflowIdOf(row);
    if (await outbox.where('workflowId', '=', workflowId).executeTakeFirst()) continue;
    if (kind.claim && !(await kind.claim(services, row))) continue;
    if (await isRunning(temporal, workflowId)) await kind.onFound?.(services, row);
    // A run that cannot be replaced must not keep those after it from being replaced.
    else await replaceRun(services, kind, row).catch((error: unknown) => errors.push(error));
  }
  if (errors.length > 0) throw errors[0];
  return due.length === kind.batch ? 'more' : undefined;
}

/** Does nothing if the run has ended in the meantime, or another process has replaced it. */
export async function replaceRun<Row>(
  services: Services,
  kind: RunKind<Row>,
  row: Row,
): Promise<void> {
  const workflow = kind.workflowIdOf(row);
  const isReplaced = await services.catalog.write(async (tx) => {
    const current = await kind.lockIfOpen(tx, row, services);
    if (!current || kind.workflowIdOf(current) !== workflow) return false;
    await kind.startNextRun(tx, current, services);
    return true;
  });
  if (isReplaced) services.log.warn({ workflow }, 'Replaced a lost workflow');
}
