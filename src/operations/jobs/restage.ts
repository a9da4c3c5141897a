import { readMarker, writeMarker } from '../../storage/catalog/markers.ts';
import { recipeOf } from '../../storage/catalog/results.ts';
import type { Services } from '../services.ts';
import { createJob } from './jobs.ts';

/**
 * After the approval rules have changed, this starts a job that has waiting assets meet them. A decision is
 * judged by the new rules anyway, but until then the asset would wait in the wrong people's queues.
 */
export async function restageAfterNewRules({ catalog, config }: Services): Promise<void> {
  const [before, rules] = [
    await readMarker(catalog.db, 'approval rules'),
    recipeOf('rules', config.approval),
  ];
  if (before === rules) return;
  if (before)
    await createJob(
      catalog,
      { action: 'restage', filter: { status: 'awaiting_approval' } },
      'new rules',
    );
  await writeMarker(catalog.db, 'approval rules', rules);
}
