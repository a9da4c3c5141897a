import { z } from 'zod';
import { assetSchema } from '../../assets/asset-schema.ts';
import { auditEntrySchema, auditTrail } from '../../assets/audit.ts';
import { batchSchema, describeBatch } from '../../assets/batches.ts';
import { requirePresent } from '../../assets/change-asset.ts';
import { describeAssets, describeById } from '../../assets/describe-assets.ts';
import { findAsset, newestRecord } from '../../catalog/records.ts';
import { findResult } from '../../catalog/results.ts';
import { Refusal } from '../../errors.ts';
import { filterSchema, findAssets } from '../../search/find-assets.ts';
import { commonestUnmapped } from '../../search/unmapped-tags.ts';
import type { Tagging } from '../../tagging/tagger.ts';
import type { Routes } from '../app.ts';
import { idParams } from '../replies.ts';

const limit = z.coerce.number().int().min(1).max(200).default(50);

const pageSchema = z.object({
  items: z.array(assetSchema),
  total: z.int(),
  next: z.string().nullable().describe('The cursor of the next page'),
});
export type AssetPage = z.output<typeof pageSchema>;

export const assetRoutes: Routes = (app, context) => {
  const { catalog } = context;
  const config = { allow: 'approver' } as const;

  app.get(
    '/assets',
    {
      config,
      schema: {
        summary: 'List assets, newest first',
        querystring: filterSchema.extend({
          limit,
          cursor: z.coerce.number('expected the `next` of an earlier page').int().min(1).optional(),
        }),
        response: { 200: pageSchema },
      },
    },
    async ({ query: { limit, cursor, ...filter } }) => {
      const { assets, total, next } = await findAssets(catalog, filter, { limit, cursor });
      return { items: await describeAssets(context, assets), total, next };
    },
  );

  app.get(
    '/assets/:id',
    { config, schema: { summary: 'An asset', params: idParams, response: { 200: assetSchema } } },
    async ({ params: { id } }) => {
      requirePresent(id, await findAsset(catalog.db, id));
      return describeById(context, id);
    },
  );

  app.get(
    '/assets/:id/embedding',
    {
      config,
      schema: {
        summary: "The picture's embedding, from a model that gives one",
        params: idParams,
        response: { 200: z.object({ model: z.string(), embedding: z.array(z.number()) }) },
      },
    },
    async ({ params: { id } }) => {
      const asset = requirePresent(id, await findAsset(catalog.db, id));
      const { tagging } = (await newestRecord(catalog.db, asset)).version;
      const result = tagging && (await findResult<Tagging>(catalog.db, tagging));
      if (!tagging || !result?.embedding) throw new Refusal('not-found', 'It has no embedding.');
      return { model: tagging.model, embedding: result.embedding };
    },
  );

  app.get(
    '/assets/:id/audit',
    {
      config,
      schema: {
        summary: 'Who or what changed it, and when',
        params: idParams,
        response: { 200: z.object({ items: z.array(auditEntrySchema) }) },
      },
    },
    async ({ params: { id } }) => {
      const items = await auditTrail(catalog.db, id);
      if (items.length === 0) throw new Refusal('not-found', `There is no asset ${id}.`);
      return { items };
    },
  );

  app.get(
    '/unmapped-tags',
    {
      config,
      schema: {
        summary: 'The commonest tags and keywords that gave no term',
        querystring: filterSchema.extend({ limit }),
        response: {
          200: z.object({ items: z.array(z.object({ tag: z.string(), assets: z.int() })) }),
        },
      },
    },
    async ({ query }) => ({ items: await commonestUnmapped(catalog, query, query.limit) }),
  );

  app.get(
    '/batches/:id',
    {
      config,
      schema: { summary: "A batch's progress", params: idParams, response: { 200: batchSchema } },
    },
    ({ params }) => describeBatch(catalog, params.id),
  );
};
