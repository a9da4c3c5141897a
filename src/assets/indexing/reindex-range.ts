import type { Tx } from '../../storage/catalog/catalog.ts';
import { newestRecord, findRecord } from '../records/records.ts';
import { findSnapshot } from '../release/released.ts';
import { reindex, indexSnapshot } from './reindex.ts';

const PAGE = 200;

/**
 * Indexes the assets with `seq` above `after`, and up to `last`, and returns how many there were. It takes
 * no locks, so it is for a catalog that is not in use yet: one that is being upgraded or copied.
 */
export async function reindexRange(tx: Tx, after: number, last: number): Promise<number> {
  const inRange = tx.db.selectFrom('assets').selectAll().where('seq', '<=', last);
  for (let count = 0, cursor = after; ; ) {
    const page = await inRange.where('seq', '>', cursor).orderBy('seq').limit(PAGE).execute();
    for (const asset of page) {
      await reindex(tx, await newestRecord(tx.db, asset));
      const snapshot = await findSnapshot(tx.db, asset.id);
      const live = snapshot && (await findRecord(tx.db, asset, snapshot.arrival));
      if (live) await indexSnapshot(tx, live, snapshot);
      cursor = asset.seq;
    }
    count += page.length;
    if (page.length < PAGE) return count;
  }
}
