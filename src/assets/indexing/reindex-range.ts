import type { Tx } from '../../storage/catalog/catalog.ts';
import { IS_NEWEST_OR_LIVE_VERSION } from '../../storage/catalog/conditions.ts';
import type { Asset } from '../../storage/catalog/tables.ts';
import { reindex, indexSnapshot } from './reindex.ts';

const PAGE = 200;

/**
 * Indexes the assets with `seq` above `after`, and up to `last`, and returns how many there were. It takes
 * no locks, so it is for a catalog that is not in use yet: one that is being upgraded or copied.
 */
export async function reindexRange(tx: Tx, after: number, last: number): Promise<number> {
  const inRange = tx.db.selectFrom('assets').selectAll().where('seq', '<=', last);
  for (let count = 0, cursor = after; ;) {
    const page = await inRange.where('seq', '>', cursor).orderBy('seq').limit(PAGE).execute();
    const end = page.at(-1);
    if (!end) return count;
    await reindexAll(tx, page);
    count += page.length;
    cursor = end.seq;
  }
}

async function reindexAll(tx: Tx, assets: Asset[]): Promise<void> {
  const ids = assets.map(({ id }) => id);
  const snapshots = await tx.db
    .selectFrom('snapshots')
    .selectAll()
    .where('assetId', 'in', ids)
    .execute();
  const versions = await tx.db
    .selectFrom('assets')
    .innerJoin('versions', (join) => join.on(IS_NEWEST_OR_LIVE_VERSION))
    .selectAll('versions')
    .where('assets.id', 'in', ids)
    .execute();
  for (const asset of assets) {
    const snapshot = snapshots.find(({ assetId }) => assetId === asset.id);
    for (const version of versions.filter(({ assetId }) => assetId === asset.id)) {
      const record = { asset, version, steps: [] };
      await reindex(tx, record);
      if (snapshot?.arrival === version.arrival) await indexSnapshot(tx, record, snapshot);
    }
  }
}
