import { sql, type SqlBool } from 'kysely';
import type { Catalog } from '../../storage/catalog/catalog.ts';
import { facetToken } from '../indexing/facets.ts';
import { releasedAssets, type Released } from '../release/released.ts';
import type { GalleryRules } from './config.ts';
import { galleryKeysOf, inGalleryOrder, LARGEST_GALLERY } from './membership.ts';

/** A file of which no picture could be made, such as an archive, is in no gallery. */
const HAS_PICTURE = sql<SqlBool>`exists (select 1 from live_renditions as made
  where made.asset_id = snapshots.asset_id and made.name = 'preview')`;

/** A gallery as it is at this moment. It is stored nowhere, so it follows every change by itself. */
export async function findGallery(
  { db, engine }: Pick<Catalog, 'db' | 'engine'>,
  rules: GalleryRules,
  key: string,
): Promise<Released[]> {
  if (!rules.galleries) return [];
  const token = facetToken({ key: 'meta', field: rules.galleries.by, value: key });
  const found = await releasedAssets(db)
    .where('assets.seq', 'in', sql<number>`${engine.hits('liveSearch', [[token]], [])}`)
    .where(HAS_PICTURE)
    .orderBy('assets.seq')
    .limit(LARGEST_GALLERY)
    .execute();
  // The index ignores case and accents, which may be all that tells two products apart.
  return inGalleryOrder(
    found.filter(({ metadata }) => galleryKeysOf(rules, metadata).includes(key.normalize())),
  );
}
