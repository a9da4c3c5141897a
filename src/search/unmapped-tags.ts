import type { Caller } from '../access/caller.ts';
import type { Catalog } from '../catalog/catalog.ts';
import type { Filter } from './filter.ts';
import { wholeLens } from './find-assets.ts';

export interface UnmappedTag {
  tag: string;
  assets: number;
}

/** What the taxonomy would gain most from having, as a term or a synonym. */
export function commonestUnmapped(
  catalog: Catalog,
  filter: Filter,
  limit: number,
  caller: Caller,
): Promise<UnmappedTag[]> {
  return catalog.db
    .selectFrom('unmapped')
    .select((eb) => ['tag', eb.fn.countAll<number>().as('assets')])
    .where('seq', 'in', wholeLens(catalog, filter, caller).query.select('assets.seq'))
    .groupBy('tag')
    .orderBy('assets', 'desc')
    .orderBy('tag')
    .limit(limit)
    .execute();
}
