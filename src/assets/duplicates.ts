import type { Db } from '../catalog/catalog.ts';
import type { Version } from '../catalog/tables.ts';

/** The asset that has held this version's bytes the longest, unless that is its own. */
export async function findOriginal(db: Db, version: Version): Promise<string | null> {
  const first = await db
    .selectFrom('versions')
    .innerJoin('assets', (join) =>
      join
        .onRef('assets.id', '=', 'versions.assetId')
        .onRef('assets.arrival', '=', 'versions.arrival'),
    )
    .select('versions.assetId')
    .where('versions.sha256', '=', version.sha256)
    .where('assets.deletedAt', 'is', null)
    .orderBy('versions.storedAt')
    .orderBy('versions.assetId')
    .limit(1)
    .executeTakeFirst();
  return first && first.assetId !== version.assetId ? first.assetId : null;
}
