import path from 'node:path';
import { serve } from '../../../platform/isolation/serve.ts';
import { openScratch } from '../../../platform/scratch.ts';
import type { Settings } from '../../../platform/settings.ts';
import { createDownloader } from '../../../processing/fetching/downloader.ts';
import { openCatalog } from '../../../storage/catalog/open-catalog.ts';
import type { Assignment, Plan } from './plan.ts';
import { Planner } from './planner.ts';
import { Spool } from './spool.ts';

// Planning keeps a core busy for minutes, so it runs in a child process where it cannot delay the
// worker's heartbeats.

async function plan(
  { settings, ...job }: Assignment & { settings: Settings },
  report: (recordsRead: number) => void,
): Promise<Plan> {
  const catalog = await openCatalog(settings);
  const scratch = await openScratch(path.join(settings.MILLRACE_DATA, 'tmp'));
  const downloader = createDownloader(job.config.fetch);
  const spool = new Spool(scratch.folder);
  try {
    const planner = new Planner(catalog, downloader, spool, job);
    return await planner.run(scratch.folder, () => report(planner.recordsRead));
  } finally {
    spool.close();
    await Promise.all([scratch.remove(), downloader.close(), catalog.close()]);
  }
}

export type PlannerService = { plan: typeof plan };

serve({ plan });
