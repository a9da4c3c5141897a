import { z } from 'zod';
import { see } from '../../access/admit.ts';
import { assetSchema } from '../../assets/asset-schema.ts';
import { batchSchema, describeBatch } from '../../assets/batches.ts';
import { describeAssets, describeById } from '../../assets/describe-assets.ts';
import { countFacets, facetCountsSchema } from '../../search/count-facets.ts';
import { filterSchema } from '../../search/filter.ts';
import { findAssets } from '../../search/find-assets.ts';
import { commonestUnmapped } from '../../search/unmapped-tags.ts';
import type { Routes } from '../app.ts';
import { idParams, listOf } from '../replies.ts';

const limit = z.coerce.number().int().min(1).max(200).default(50);

const pageSchema = z.object({
  items: z.array(assetSchema),
  total: z.int(),
  isCapped: z.boolean().describe('There are more than `total`: counting stopped at `countTo`'),
  next: z.string().nullable().describe('The cursor of the next page'),
});
export type AssetPage = z.output<typeof pageSchema>;

export const assetRoutes: Routes = (app, context) => {
  const { catalog } = context;
  const config = { allow: 'viewer' } as const;

  app.get(
    '/assets',
    {
      config,
      schema: {
        summary: 'List assets, newest first',
        querystring: filterSchema.extend({
          limit,
          cursor: z.coerce.number('expected the `next` of an earlier page').int().min(1).optional(),
          countTo: z.coerce.number().int().min(0).default(10_000),
        }),
        response: { 200: pageSchema },
      },
    },
    async ({ caller, query: { limit, cursor, countTo, ...filter } }) => {
      const { assets, ...page } = await findAssets(
        catalog,
        filter,
        { limit, cursor, countTo },
        caller,
      );
      return { items: await describeAssets(context, assets, caller), ...page };
    },
  );

  app.get(
    '/assets/:id',
    { config, schema: { summary: 'An asset', params: idParams, response: { 200: assetSchema } } },
    async ({ caller, params: { id } }) => {
      await see(catalog.db, caller, id);
      return describeById(context, id, caller);
    },
  );

  app.get(
    '/facets',
    {
      config,
      schema: {
        summary: 'What the matching assets can be narrowed by',
        querystring: filterSchema,
        response: { 200: facetCountsSchema },
      },
    },
    ({ caller, query }) => countFacets(catalog, query, context.config.hub.facets, caller),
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
      items: await commonestUnmapped(catalog, query, query.limit, caller),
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
