import type { Command } from 'commander';
import type { z } from 'zod';
import type { AssetView } from '../assets/views/asset-schema.ts';
import { Client, createClient } from '../client/client.ts';
import type { jobRequestSchema } from '../operations/jobs/job-request.ts';
import type { Job } from '../operations/jobs/jobs.ts';
import { PermanentError } from '../platform/errors.ts';
import { reportJob } from './jobs.ts';
import { oneByOne } from './one-by-one.ts';
import { withSelection, chosenFilter, type Selection } from './selection.ts';

export interface ActionOptions extends Selection {
  dryRun?: boolean;
  wait?: boolean;
  json?: boolean;
}

/** Makes a command take ids, or a filter whose assets a job acts on. */
export function withAssets(command: Command): Command {
  return withSelection(command).option('--dry-run', 'show what a filter finds, and change nothing');
}

/** Makes one request for each id that was given. For a filter, it starts a job and follows that. */
export async function onAssets(
  ids: string[],
  options: ActionOptions,
  action: Omit<z.input<typeof jobRequestSchema>, 'filter'>,
  request: (api: Client, id: string) => Promise<AssetView | undefined>,
): Promise<void> {
  // Only a job knows when its assets have their results.
  const filter = chosenFilter(ids, options) ?? (options.wait ? { ids } : undefined);
  const { dryRun } = options;
  if (dryRun && !filter) throw new PermanentError('--dry-run goes with a filter, not with ids.');
  const api = createClient();
  if (!filter) return oneByOne(action.action, ids, options, (id) => request(api, id));
  // A job passes over an unknown id in silence, so each is looked up first.
  for (const id of ids) await api.get(id);
  await reportJob(
    api,
    await api.call<Job>('POST', '/jobs', { json: { ...action, filter, dryRun } }),
    options,
  );
}
