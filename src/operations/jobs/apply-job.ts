import { lockAsset } from '../../assets/records/records.ts';
import { countBusy } from '../../assets/runs/backlog.ts';
import { fullAccessScope, isFoundBy } from '../../assets/search/scopes.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Catalog, Tx } from '../../storage/catalog/catalog.ts';
import { PRIORITY } from '../../storage/catalog/outbox.ts';
import type { Asset, JobRow } from '../../storage/catalog/tables.ts';
import type { Services } from '../services.ts';
import { actWithin } from './actions.ts';
import { requestOf, updateJob } from './jobs.ts';

/** Kept small, because uploads may have to wait for the transaction. */
const ASSETS_A_TRANSACTION = 25;

/**
 * Some filters cost as much for one asset as for thousands, so large pages keep the queries few.
 */
const ASSETS_A_PAGE = 5000;

export type JobAsset = Pick<Asset, 'id' | 'seq'>;

/** Returns the next assets that match the job's filter. The query runs outside any transaction. */
export function nextAssetsOf(catalog: Catalog, job: JobRow): Promise<JobAsset[]> {
  const { query, order } = fullAccessScope(catalog, requestOf(job).filter);
  return query
    .select(['id', 'seq'])
    .where(order, '>', job.cursor)
    .where(order, '<=', job.lastSeq)
    .orderBy(order)
    .limit(ASSETS_A_PAGE)
    .execute();
}

/** Acts on as many of these assets as there is room for, and advances the cursor past them. */
export async function applyJob(
  tx: Tx,
  services: Services,
  job: JobRow,
  assets: JobAsset[],
): Promise<void> {
  const { filter, ...action } = requestOf(job);
  const addsWork = ['reprocess', 'retry', 'move', 'edit'].includes(action.action);
  const room = addsWork
    ? services.config.bulkWindow - (await countBusy(tx.db, PRIORITY.bulk))
    : Infinity;
  const due = assets
    .filter(({ seq }) => seq > job.cursor)
    .slice(0, Math.max(0, Math.min(room, ASSETS_A_TRANSACTION)));
  if (due.length === 0) return;

  let { changed, passedOver } = job;
  for (const asset of due) {
    try {
      // Until it is locked, an asset can change so that the filter no longer finds it.
      await lockAsset(tx, asset.id);
      if (!(await isFoundBy(tx, filter, asset)))
        throw new Refusal('conflict', 'It no longer matches.');
      await actWithin({ ...tx, actor: job.requestedBy }, services, asset.id, action, PRIORITY.bulk);
      changed++;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      passedOver++;
    }
  }
  await updateJob(tx, job, { changed, passedOver, failures: 0, cursor: due.at(-1)?.seq });
}
