import type { Catalog } from '../catalog/catalog.ts';
import { matchingAssets, type Filter } from './find-assets.ts';

export interface UnmappedTag {
  tag: string;
  assets: number;
}

/** What the taxonomy would gain most from having, as a term or a synonym. */
export function commonestUnmapped(
  catalog: Catalog,
  filter: Filter,
  limit: number,
): Promise<UnmappedTag[]> {
  return catalog.db
    .selectFrom('facets')
    .select((eb) => ['value as tag', eb.fn.countAll<number>().as('assets')])
    .where('facet', '=', 'unmapped')
    .where('seq', 'in', matchingAssets(catalog, filter).select('assets.seq'))
    .groupBy('value')
    .orderBy('assets', 'desc')
    .orderBy('value')
    .limit(limit)
    .execute();
}
