import { sql, type SelectQueryBuilder } from 'kysely';
import { z } from 'zod';
import { STEP_NAMES } from '../../workflows/contract.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { ASSET_STATUSES, type Asset, type Tables } from '../catalog/tables.ts';
import { folderPath } from '../filing/names.ts';
import { shortText } from '../validation.ts';
import { termFacet, type Facet } from './facets.ts';
import { queryWords } from './words.ts';

export const filterSchema = z.strictObject({
  q: z.string().max(500).optional().describe('Words that must all occur; the last may end in *'),
  status: z.enum(ASSET_STATUSES).optional(),
  batch: shortText(200).optional(),
  feed: shortText(200).optional(),
  folder: shortText(1000).optional().describe('That folder and those below it'),
  term: shortText(1000).optional().describe('A name or a full path; finds its descendants too'),
  type: shortText(200).optional().describe('Such as image, or image/jpeg'),
  externalId: shortText(500).optional(),
  failedStep: z.enum([...STEP_NAMES, 'publish', 'any']).optional(),
  cause: shortText(300).optional().describe('As /api/failures gives it, or any part of that'),
  deleted: z
    .union([z.boolean(), z.stringbool()])
    .optional()
    .describe('Deleted assets, in place of the others'),
});
export type Filter = z.output<typeof filterSchema>;

export interface Page {
  assets: Asset[];
  total: number;
  /** The cursor of the next page, if there is one. */
  next: string | null;
}

/** Newest first. */
export async function findAssets(
  catalog: Catalog,
  filter: Filter,
  { limit, cursor }: { limit: number; cursor?: number },
): Promise<Page> {
  const matching = matchingAssets(catalog, filter);
  const rows = await matching
    .selectAll('assets')
    .$if(cursor !== undefined, (query) => query.where('assets.seq', '<', cursor ?? 0))
    .orderBy('assets.seq', 'desc')
    .limit(limit + 1)
    .execute();
  const { total } = await matching
    .select((eb) => eb.fn.countAll<number>().as('total'))
    .executeTakeFirstOrThrow();
  const assets = rows.slice(0, limit);
  return { assets, total, next: rows.length > limit ? String(assets.at(-1)?.seq) : null };
}

export function matchingAssets(
  { db, engine }: Pick<Catalog, 'db' | 'engine'>,
  filter: Filter,
): SelectQueryBuilder<Tables, 'assets', object> {
  let query = db.selectFrom('assets').where('deletedAt', filter.deleted ? 'is not' : 'is', null);
  if (filter.status) query = query.where('assets.status', '=', filter.status);
  if (filter.feed) query = query.where('space', '=', filter.feed);
  if (filter.externalId) query = query.where('externalId', '=', filter.externalId);
  if (filter.batch) {
    const inBatch = db.selectFrom('batchAssets').select('seq').where('batchId', '=', filter.batch);
    query = query.where('assets.seq', 'in', inBatch);
  }
  if (filter.q?.trim()) {
    const words = queryWords(filter.q);
    query = query.where((eb) => (words.length > 0 ? engine.hasWords(words) : eb.lit(false)));
  }
  for (const { facet, value } of facetsOf(filter)) {
    const having = db.selectFrom('facets').where('facet', '=', facet).where('value', '=', value);
    query = query.where('assets.seq', 'in', having.select('seq'));
  }
  if (filter.failedStep === 'publish') {
    query = query.where(
      'assets.id',
      'in',
      db.selectFrom('publications').select('assetId').where('state', '=', 'failed'),
    );
  } else if (filter.failedStep ?? filter.cause) {
    const { failedStep = 'any', cause = '' } = filter;
    const names = failedStep === 'any' ? STEP_NAMES : [failedStep];
    const pattern = `%${cause.replace(/[!%_]/g, '!$&')}%`;
    query = query.where('assets.id', 'in', (eb) =>
      eb
        .selectFrom('steps')
        .innerJoin('assets as owner', 'owner.id', 'steps.assetId')
        .select('steps.assetId')
        .where('steps.state', '=', sql.lit('failed'))
        .where('steps.name', 'in', names)
        .where(sql<boolean>`steps.cause like ${pattern} escape '!'`)
        .whereRef('steps.arrival', '>=', 'owner.arrival'),
    );
  }
  return query;
}

function facetsOf({ folder, term, type }: Filter): Facet[] {
  const facets: Facet[] = [];
  if (folder && folderPath(folder) !== '/') {
    facets.push({ facet: 'folder', value: folderPath(folder) });
  }
  if (term) facets.push(termFacet(term));
  if (type) facets.push({ facet: 'type', value: type.toLowerCase().replace(/\/\*$/, '') });
  return facets;
}
