import type { Metadata } from '../../platform/metadata.ts';
import type { SearchIndex, Tx } from '../../storage/catalog/catalog.ts';
import { IS_NEWEST_OR_LIVE_VERSION } from '../../storage/catalog/conditions.ts';
import type { Asset, Snapshot } from '../../storage/catalog/tables.ts';
import { metadataOf } from '../metadata/layers.ts';
import type { VersionRecord } from '../records/records.ts';
import { reindex, indexSnapshot } from './reindex.ts';
import { numbersIn } from './sort-keys.ts';

const PAGE = 200;

/**
 * Indexes the assets with `seq` above `after`, and up to `last`, and returns how many there were. It takes
 * no locks, so it is for a catalog that is not in use yet: one that is being upgraded or copied.
 */
export function reindexRange(tx: Tx, after: number, last: number): Promise<number> {
  return inRange(tx, after, last, async (record, live) => {
    await reindex(tx, record);
    if (live) await indexSnapshot(tx, record, live);
  });
}

/** The same for only the numbers that assets are sorted by, which takes a fraction of the time. */
export function addSortNumbers(tx: Tx, after: number, last: number): Promise<number> {
  return inRange(tx, after, last, async (record, live) => {
    const { asset, version } = record;
    const write = (index: SearchIndex, metadata: Metadata): Promise<unknown> =>
      tx.db
        .updateTable('sortKeys')
        .set({ numbers: numbersIn(version, metadata) })
        .where('seq', '=', asset.seq)
        .where('searchIndex', '=', index)
        .execute();
    if (version.arrival === asset.arrival) await write('search', metadataOf(record));
    if (live) await write('liveSearch', live.metadata);
  });
}

/** Called for an asset's newest version and for its live one, which comes with its snapshot. */
type Work = (record: VersionRecord, live: Snapshot | undefined) => Promise<void>;

async function inRange(tx: Tx, after: number, last: number, work: Work): Promise<number> {
  const assets = tx.db.selectFrom('assets').selectAll().where('seq', '<=', last);
  for (let count = 0, cursor = after; ;) {
    const page = await assets.where('seq', '>', cursor).orderBy('seq').limit(PAGE).execute();
    const end = page.at(-1);
    if (!end) return count;
    await onEachVersion(tx, page, work);
    count += page.length;
    cursor = end.seq;
  }
}

async function onEachVersion(tx: Tx, assets: Asset[], work: Work): Promise<void> {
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
      await work(
        { asset, version, steps: [] },
        snapshot?.arrival === version.arrival ? snapshot : undefined,
      );
    }
  }
}
