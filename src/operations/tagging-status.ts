import { z } from 'zod';
import type { Caller } from '../assets/access/caller.ts';
import type { Db } from '../storage/catalog/catalog.ts';
import type { Services } from './services.ts';
import { liveProcesses } from './processes.ts';

const AFTERWARDS = 'Tags will follow.';

export const taggingStatusSchema = z.object({
  state: z.enum(['ready', 'preparing', 'unavailable', 'off']),
  message: z.string().nullable().describe('In plain words, while the model is not ready'),
  cause: z.string().optional().describe('Why it is unavailable; for admins'),
  isOutsideService: z.literal(true).optional().describe('Such a service cannot be taught'),
});
export type TaggingStatus = z.output<typeof taggingStatusSchema>;

/**
 * The tagging model's state, as workers last reported it. It is ready if any worker has it ready.
 */
export async function taggingStatus(
  { catalog, config }: Services,
  caller: Caller,
): Promise<TaggingStatus> {
  if (config.tagging.type === 'none') return { state: 'off', message: null };
  const status = await reportedStatus(catalog.db, caller);
  return config.tagging.type === 'local' ? status : { ...status, isOutsideService: true };
}

async function reportedStatus(db: Db, caller: Caller): Promise<TaggingStatus> {
  const reports = (await liveProcesses(db)).flatMap(({ model }) => model ?? []);
  if (reports.some(({ state }) => state === 'ready')) return { state: 'ready', message: null };

  const preparing = reports.find(({ state }) => state === 'preparing');
  if (preparing) {
    return {
      state: 'preparing',
      message: `The tagging model is ${preparing.progress}. ${AFTERWARDS}`,
    };
  }
  const cause = reports[0]?.cause ?? 'No worker is running that does the tagging.';
  return {
    state: 'unavailable',
    message: `The tagging model is not available at the moment. ${AFTERWARDS}`,
    cause: caller.role === 'admin' ? cause : undefined,
  };
}
