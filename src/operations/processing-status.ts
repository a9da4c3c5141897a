import { z } from 'zod';
import type { Db } from '../storage/catalog/catalog.ts';
import { liveProcesses } from './processes.ts';
import { isPaused } from './queue.ts';

export const processingStatusSchema = z.object({
  state: z.enum(['running', 'paused', 'no_worker']),
});
export type ProcessingStatus = z.output<typeof processingStatusSchema>;

/** As much of the health check as someone needs who waits for an upload. */
export async function processingStatus(db: Db): Promise<ProcessingStatus> {
  const hasWorker = (await liveProcesses(db)).some(({ queues }) => queues.length > 0);
  if (!hasWorker) return { state: 'no_worker' };
  return { state: (await isPaused(db)) ? 'paused' : 'running' };
}
