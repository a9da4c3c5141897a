import { sql } from 'kysely';
import type { Metadata } from '../../platform/metadata.ts';
import type { SearchIndex, Tx } from '../../storage/catalog/catalog.ts';
import { IS_NEWEST_OR_LIVE_VERSION } from '../../storage/catalog/conditions.ts';
import type { Asset, Snapshot } from '../../storage/catalog/tables.ts';
import { metadataOf } from '../metadata/layers.ts';
import type { VersionRecord } from '../records/records.ts';
import { reindex, indexSnapshot } from './reindex.ts';
import { numbersIn } from './sort-keys.ts';

const PAGE = 200;

/** An asset's newest version, or its live one, which comes with its snapshot. */
interface Indexed {
  record: VersionRecord;
  live: Snapshot | undefined;
}

/**
 * Indexes the assets with `seq` above `after`, and up to `last`, and returns how many there were. It takes
 * no locks, so it is for a catalog that is not in use yet: one that is being upgraded or copied.
 */
export function reindexRange(tx: Tx, after: number, last: number): Promise<number> {
  return inPages(tx, after, last, async (page) => {
    for (const { record, live } of page) {
      await reindex(tx, record);
      if (live) await indexSnapshot(tx, record, live);
    }
  });
}

/** The same for only the numbers that assets are sorted by, which takes a fraction of the time. */
export function addSortNumbers(tx: Tx, after: number, last: number): Promise<number> {
  return inPages(tx, after, last, async (page) => {
    await writeNumbers(tx, 'search', page, ({ record }) =>
      record.version.arrival === record.asset.arrival ? metadataOf(record) : undefined,
    );
    await writeNumbers(tx, 'liveSearch', page, ({ live }) => live?.metadata);
  });
}

/** `metadataIn` gives nothing for a version that is not in this index. */
async function writeNumbers(
  { db }: Tx,
  index: SearchIndex,
  page: Indexed[],
  metadataIn: (each: Indexed) => Metadata | undefined,
): Promise<void> {
  const cases = page.flatMap((each) => {
    const { asset, version } = each.record;
    const metadata = metadataIn(each);
    if (!metadata) return [];
    return [sql`when ${asset.seq} then ${JSON.stringify(numbersIn(version, metadata))}`];
  });
  if (cases.length === 0) return;
  const seqs = page.map(({ record }) => record.asset.seq);
  await db
    .updateTable('sortKeys')
    .set({ numbers: sql`case seq ${sql.join(cases, sql` `)} else numbers end` })
    .where('seq', 'in', seqs)
    .where('searchIndex', '=', index)
    .execute();
}

async function inPages(
  tx: Tx,
  after: number,
  last: number,
  work: (page: Indexed[]) => Promise<void>,
): Promise<number> {
  const assets = tx.db.selectFrom('assets').selectAll().where('seq', '<=', last);
  for (let count = 0, cursor = after; ;) {
    const page = await assets.where('seq', '>', cursor).orderBy('seq').limit(PAGE).execute();
    const end = page.at(-1);
    if (!end) return count;
    await work(await indexedVersionsOf(tx, page));
    count += page.length;
    cursor = end.seq;
  }
}

async function indexedVersionsOf(tx: Tx, assets: Asset[]): Promise<Indexed[]> {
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
  return assets.flatMap((asset) => {
    const snapshot = snapshots.find(({ assetId }) => assetId === asset.id);
    return versions
      .filter(({ assetId }) => assetId === asset.id)
      .map((version) => ({
        record: { asset, version, steps: [] },
        live: snapshot?.arrival === version.arrival ? snapshot : undefined,
      }));
  });
}
