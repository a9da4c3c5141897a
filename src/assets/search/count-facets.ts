import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { chunks } from '../../platform/chunks.ts';
import type { Catalog, Db } from '../../storage/catalog/catalog.ts';
import type { Asset } from '../../storage/catalog/tables.ts';
import { FACET_KEYS, facetsOf, type Facet, type SearchableFields } from '../indexing/facets.ts';
import { searchableFieldsOf } from '../indexing/reindex.ts';
import { fold } from '../indexing/words.ts';
import { liveAssets } from '../release/released.ts';
import type { SearchScope } from './scopes.ts';

/** Facets are counted over this many of the newest matches, so they cost the same at any size. */
const SAMPLE = 5000;
const VALUES_SHOWN = 100;

export const facetCountsSchema = z.object({
  facets: z.array(
    z.object({
      key: z.enum(FACET_KEYS),
      field: z.string().optional(),
      values: z.array(z.object({ value: z.string(), count: z.int() })),
    }),
  ),
  isCapped: z.boolean().describe('Only the newest 5,000 matches were counted'),
});
export type FacetCounts = z.output<typeof facetCountsSchema>;

export async function countFacets(
  catalog: Catalog,
  scopes: SearchScope[],
  fields: string[],
): Promise<FacetCounts> {
  const counts = new Map<string, Facet & { count: number }>();
  let isCapped = false;
  for (const { index, query, order } of scopes) {
    const assets = await query.selectAll('assets').orderBy(order, 'desc').limit(SAMPLE).execute();
    isCapped ||= assets.length === SAMPLE;
    for (const some of chunks(assets, 250)) {
      const findables = await (index === 'search' ? newest : live)(catalog.db, some);
      for (const facet of findables.flatMap((findable) => facetsOf(findable, fields))) {
        const name = [
          facet.key,
          facet.field,
          facet.key === 'folder' ? facet.value : fold(facet.value),
        ].join();
        const entry = counts.get(name) ?? { ...facet, count: 0 };
        counts.set(name, entry);
        entry.count++;
      }
      await setImmediate();
    }
  }

  const all = [...counts.values()].sort(
    (one, other) => other.count - one.count || one.value.localeCompare(other.value),
  );
  const facets = FACET_KEYS.flatMap((key) =>
    (key === 'meta' ? fields : [undefined]).map((field) => ({ key, field })),
  )
    .map(({ key, field }) => ({
      key,
      field,
      values: all.filter((it) => it.key === key && it.field === field).slice(0, VALUES_SHOWN),
    }))
    .filter(({ values }) => values.length > 0);
  return { facets, isCapped };
}

async function newest(db: Db, assets: Asset[]): Promise<SearchableFields[]> {
  const byId = new Map(assets.map((asset) => [asset.id, asset]));
  const versions = await db
    .selectFrom('versions')
    .selectAll()
    .where('assetId', 'in', [...byId.keys()])
    .execute();
  return versions.flatMap((version) => {
    const asset = byId.get(version.assetId);
    return asset?.arrival === version.arrival ? searchableFieldsOf({ asset, version }) : [];
  });
}

async function live(db: Db, assets: Asset[]): Promise<SearchableFields[]> {
  const createdAt = new Map(assets.map((asset) => [asset.id, asset.createdAt]));
  const snapshots = await liveAssets(db)
    .where('snapshots.assetId', 'in', [...createdAt.keys()])
    .execute();
  return snapshots.map((snapshot) => ({
    ...snapshot,
    createdAt: createdAt.get(snapshot.assetId) ?? '',
  }));
}
