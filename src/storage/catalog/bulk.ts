import { setTimeout as sleep } from 'node:timers/promises';

// Imports and jobs change many assets in one transaction. SQLite has one writer at a time, so uploads and
// takedowns wait for that transaction, and get their turn in the pause after it.

const MOST_ASSETS = 5000;
const LONGEST_MS = 750;
/** A writer that waits for SQLite looks at the lock at least this often. */
const PAUSE_MS = 40;

/** Call this as the transaction begins. The function says whether it may go on, having changed that many assets. */
export function bulkAllowance(): (changed: number) => boolean {
  const deadline = performance.now() + LONGEST_MS;
  return (changed) => changed < MOST_ASSETS && performance.now() < deadline;
}

export function letOthersWrite(signal?: AbortSignal): Promise<void> {
  return sleep(PAUSE_MS, undefined, { signal });
}
