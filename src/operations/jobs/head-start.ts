import { letOthersWrite } from '../../storage/catalog/bulk.ts';
import type { Services } from '../services.ts';
import { MOST_SEEN } from './actions.ts';
import { applyJob } from './apply-job.ts';
import { nextAssetsOf } from './job-assets.ts';
import { requesterOf } from './job-request.ts';
import { describeJob, findJob, finishJob, lockJob, type Job } from './jobs.ts';

/** The request does this many however long they take, and then more while its time lasts. */
const ALWAYS_DONE = 100;
const LONGEST_MS = 2000;

/**
 * Works on a job of named assets for a moment, within the request that started it. A reviewer's page of
 * decisions then takes effect at once, even while Temporal is down. The workflow does whatever is left.
 */
export async function giveHeadStart(services: Services, id: string): Promise<Job> {
  const { catalog } = services;
  const deadline = performance.now() + LONGEST_MS;
  const started = await findJob(catalog.db, id);
  const caller = await requesterOf(catalog.db, started);
  const assets = await nextAssetsOf(catalog, started, caller, MOST_SEEN);
  for (; ; await letOthersWrite()) {
    const row = await catalog.write(async (tx) => {
      const job = await lockJob(tx, id);
      if (job.state !== 'running') return job;
      await applyJob(tx, services, job, assets);
      if (job.unfinished === 0 && assets.every(({ position }) => position <= job.cursor))
        await finishJob(tx, job, 'done');
      return job;
    });
    const hasDoneEnough =
      row.changed + row.passedOver >= Math.min(ALWAYS_DONE, assets.length) &&
      performance.now() > deadline;
    if (row.state !== 'running' || hasDoneEnough) return describeJob(row);
  }
}
