import { now, type Catalog, type Tx } from './catalog.ts';
import type { OutboxMessage, OutboxRow } from './tables.ts';

/** Temporal's priority keys: lower goes first. */
export const PRIORITY = { removal: 1, interactive: 2, bulk: 4 } as const;

/**
 * The priority of messages that tell workflows of what bulk work has already done to their assets. Nobody waits for
 * them, and there may be a million, so they are delivered apart from the rest.
 */
export const AFTERWARDS = 5;

const HOUSEKEEPING_DELAY_MS = 2000;

/** Queues a message for Temporal, which is sent if and only if the transaction commits. */
export async function enqueue(
  tx: Tx,
  workflowId: string,
  message: OutboxMessage,
  priority: number = PRIORITY.interactive,
): Promise<void> {
  await tx.db
    .insertInto('outbox')
    .values({ workflowId, message, priority, dueAt: now() })
    .execute();
  tx.workIn.add('outbox');
}

/**
 * Asks for housekeeping to run soon, without waiting for its hourly run. Requests made close
 * together are merged.
 */
export async function requestHousekeeping({ db }: Tx): Promise<void> {
  const [workflowId, dueAt] = ['housekeeping', now(HOUSEKEEPING_DELAY_MS)];
  const pending = db
    .selectFrom('outbox')
    .select('seq')
    .where('workflowId', '=', workflowId)
    .where('dueAt', '>', now())
    .where('dueAt', '<=', dueAt);
  if (await pending.executeTakeFirst()) return;
  const message = { kind: 'housekeeping' } as const;
  await db
    .insertInto('outbox')
    .values({ workflowId, message, priority: PRIORITY.interactive, dueAt })
    .execute();
}

/**
 * Claims the messages that are due. One that is not acknowledged within the lease becomes due
 * again.
 */
export async function claimMessages(
  { db, engine }: Catalog,
  kind: 'work' | 'afterwards',
  limit: number,
  leaseMs: number,
): Promise<OutboxRow[]> {
  const due = await db
    .selectFrom('outbox')
    .select('seq')
    .where('priority', kind === 'work' ? '<' : '=', AFTERWARDS)
    .where('dueAt', '<=', now())
    .orderBy('priority')
    .orderBy('seq')
    .limit(limit)
    .execute();
  if (due.length === 0) return [];
  return engine.unsynced((held) =>
    held
      .updateTable('outbox')
      .set({ dueAt: now(leaseMs) })
      .where('seq', 'in', sequenceNumbers(due))
      .where('dueAt', '<=', now())
      .returningAll()
      .execute(),
  );
}

export async function acknowledge({ engine }: Catalog, rows: OutboxRow[]): Promise<void> {
  if (rows.length === 0) return;
  await engine.unsynced((db) =>
    db.deleteFrom('outbox').where('seq', 'in', sequenceNumbers(rows)).execute(),
  );
}

function sequenceNumbers(rows: { seq: number }[]): number[] {
  return rows.map(({ seq }) => seq);
}
