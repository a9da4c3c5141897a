import { z } from 'zod';
import { requireVisible } from '../../assets/access/visibility.ts';
import { describeGalleriesOf, galleryViewSchema } from '../../assets/views/galleries.ts';
import { countFacets, facetCountsSchema } from '../../assets/search/count-facets.ts';
import { filterSchema, readFilter } from '../../assets/search/filter.ts';
import { findAssets } from '../../assets/search/find-assets.ts';
import { scopesFor, narrowedTo } from '../../assets/search/scopes.ts';
import { searchSchema } from '../../assets/search/search-schema.ts';
import { commonestUnmapped } from '../../assets/search/unmapped-tags.ts';
import { assetPageSchema, assetSchema } from '../../assets/views/asset-schema.ts';
import { batchSchema, describeBatch } from '../../assets/views/batches.ts';
import { describeAssets, describeById } from '../../assets/views/describe-assets.ts';
import { describeMatches } from '../../assets/views/describe-matches.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Routes } from '../app.ts';
import { idParams, listOf } from '../replies.ts';

const limit = z.coerce.number().int().min(1).max(200).default(50);

export const assetRoutes: Routes = (app, context) => {
  const { catalog, pictures } = context;
  const config = { allow: 'viewer' } as const;

  app.get(
    '/assets',
    {
      config,
      schema: {
        summary: 'List assets, the newest or the best match first',
        querystring: searchSchema.extend({
          limit,
          cursor: z.string().max(2000).optional().describe('The `next` of an earlier page'),
          countTo: z.coerce.number().int().min(0).default(10_000).describe('`total` stops here'),
        }),
        response: { 200: assetPageSchema },
      },
    },
    async ({ caller, query: { limit, cursor, sort, countTo, looksLike, similarTo, ...asked } }) => {
      const filter = readFilter(asked, context.config, caller);
      if (sort && (looksLike ?? similarTo))
        throw new Refusal(
          'invalid',
          'A search by picture is sorted by its best match. Leave out `sort`.',
        );
      const ranking = await pictures.find({ looksLike, similarTo }, filter, caller);
      if (ranking) return describeMatches(context, ranking, { limit, cursor }, caller);
      const { assets, ...page } = await findAssets(
        catalog,
        filter,
        { limit, cursor, sort, countTo },
        caller,
      );
      return { items: await describeAssets(context, assets, caller), ...page };
    },
  );

  app.get(
    '/assets/:id',
    { config, schema: { summary: 'An asset', params: idParams, response: { 200: assetSchema } } },
    async ({ caller, params: { id } }) => {
      await requireVisible(catalog.db, caller, id);
      return describeById(context, id, caller);
    },
  );

  app.get(
    '/assets/:id/galleries',
    {
      config,
      schema: {
        summary: 'The galleries that an asset is in, or will be in once it is public',
        params: idParams,
        response: listOf(galleryViewSchema),
      },
    },
    async ({ caller, params: { id } }) => {
      await requireVisible(catalog.db, caller, id);
      return { items: await describeGalleriesOf(context, id, caller) };
    },
  );

  app.get(
    '/facets',
    {
      config,
      schema: {
        summary: 'What the matching assets can be narrowed by',
        querystring: searchSchema,
        response: { 200: facetCountsSchema },
      },
    },
    async ({ caller, query: { looksLike, similarTo, sort, ...asked } }) => {
      const filter = readFilter(asked, context.config, caller);
      const ranking = await pictures.find({ looksLike, similarTo }, filter, caller);
      const matching = ranking?.matches.map(({ seq }) => seq);
      const scopes = scopesFor(catalog, filter, caller);
      return countFacets(
        catalog,
        matching ? narrowedTo(scopes, matching) : scopes,
        context.config.hub.facets,
      );
    },
  );

  app.get(
    '/unmapped-tags',
    {
      config: { allow: 'approver' },
      schema: {
        summary: 'The commonest tags and keywords that gave no term',
        querystring: filterSchema.extend({ limit }),
        response: listOf(z.object({ tag: z.string(), assets: z.int() })),
      },
    },
    async ({ caller, query }) => ({
      items: await commonestUnmapped(
        catalog,
        readFilter(query, context.config, caller),
        query.limit,
        caller,
      ),
    }),
  );

  app.get(
    '/batches/:id',
    {
      config: { allow: 'contributor' },
      schema: { summary: "A batch's progress", params: idParams, response: { 200: batchSchema } },
    },
    ({ caller, params }) => describeBatch(catalog, params.id, caller),
  );
};
