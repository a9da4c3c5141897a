import { setTimeout as sleep } from 'node:timers/promises';
import { Context } from '@temporalio/activity';
import {
  pruneReceipts,
  pruneImports,
  pruneJobs,
  pruneRecentTotals,
  pruneRenditions,
} from '../src/operations/housekeeping/retention.ts';
import type { Services } from '../src/operations/services.ts';
import { clearTransfers } from '../src/sources/transfers/transfers.ts';
import type { WorkerServices } from './plumbing/worker-services.ts';

const TURN_MS = 60_000;

/** Each chore does a small batch per call, and returns `more` until it is done. */
const CHORES: ((services: Services) => Promise<'more' | void>)[] = [
  pruneReceipts,
  pruneImports,
  pruneJobs,
  pruneRenditions,
  pruneRecentTotals,
  clearTransfers,
  ({ blobs }) => blobs.collectAbandoned(),
];

export async function doChores(services: WorkerServices): Promise<'more' | 'done'> {
  const { cancellationSignal: signal } = Context.current();
  for (
    const deadline = Date.now() + TURN_MS;
    Date.now() < deadline && !services.stopping.aborted;
  ) {
    const began = Date.now();
    let hasMore = false;
    const errors: unknown[] = [];
    // A chore that keeps failing must not keep the others from running.
    for (const chore of CHORES) {
      const outcome = await chore(services).catch((error: unknown) => errors.push(error));
      hasMore ||= outcome === 'more';
    }
    if (!hasMore && errors.length > 0) throw errors[0];
    if (!hasMore) return 'done';
    // Pause for as long as the work took, up to a second, so uploads can get SQLite's write lock.
    await sleep(Math.min(Date.now() - began, 1000), undefined, { signal });
  }
  return 'more';
}
