import { z } from 'zod';
import type { Caller } from '../../assets/access/caller.ts';
import { noSuchAsset } from '../../assets/access/visibility.ts';
import {
  addToCollection,
  createCollection,
  deleteCollection,
  listCollections,
  mayChangeCollection,
  removeFromCollection,
  renameCollection,
  requireCollection,
  type Collection,
} from '../../assets/collections/collections.ts';
import { assetIdsSchema } from '../../assets/search/filter.ts';
import { countUpTo, scopesFor } from '../../assets/search/scopes.ts';
import { shortText } from '../../platform/validation.ts';
import type { Routes } from '../app.ts';
import { idParams, listOf } from '../replies.ts';

const collectionSchema = z.object({
  id: z.string(),
  name: z.string(),
  createdBy: z.string(),
  createdAt: z.string(),
  assets: z.int().describe('How many of its assets the caller can see'),
  mayChange: z.boolean(),
});
export type CollectionView = z.output<typeof collectionSchema>;

const body = z.strictObject({ name: z.string().trim().pipe(shortText(200)) });

const assetsBody = z.strictObject({ assetIds: assetIdsSchema });
const additionSchema = z.object({
  passedOver: z.int().describe('How many of the ids name no asset that the caller can see'),
});
export type Addition = z.output<typeof additionSchema>;

export const collectionRoutes: Routes = (app, { catalog }) => {
  const { db } = catalog;
  const config = { allow: 'contributor' } as const;
  const params = idParams.extend({ assetId: shortText(200) });

  async function describe(caller: Caller, collection: Collection): Promise<CollectionView> {
    const scopes = scopesFor(catalog, { collection: collection.id }, caller);
    return {
      ...collection,
      assets: await countUpTo(catalog, scopes, 10_000),
      mayChange: mayChangeCollection(caller, collection),
    };
  }

  app.get(
    '/collections',
    {
      config: { allow: 'viewer' },
      schema: { summary: 'List collections', response: listOf(collectionSchema) },
    },
    async ({ caller }) => {
      const items = [];
      for (const each of await listCollections(db, caller))
        items.push(await describe(caller, each));
      // A name can give away a campaign before any of its assets is out.
      return { items: items.filter(({ assets, mayChange }) => assets > 0 || mayChange) };
    },
  );

  app.post(
    '/collections',
    { config, schema: { summary: 'Make a collection', body, response: { 201: collectionSchema } } },
    async ({ caller, body: { name } }, reply) =>
      reply.status(201).send(await describe(caller, await createCollection(db, caller, name))),
  );

  app.patch(
    '/collections/:id',
    {
      config,
      schema: {
        summary: 'Rename a collection',
        params: idParams,
        body,
        response: { 200: collectionSchema },
      },
    },
    async ({ caller, params: { id }, body: { name } }) => {
      await renameCollection(catalog, caller, id, name);
      return describe(caller, await requireCollection(db, caller, id));
    },
  );

  app.delete(
    '/collections/:id',
    {
      config,
      schema: {
        summary: 'Delete a collection and its links, but not its assets',
        params: idParams,
      },
    },
    async ({ caller, params: { id } }, reply) => {
      await deleteCollection(catalog, caller, id);
      return reply.status(204).send();
    },
  );

  app.post(
    '/collections/:id/add',
    {
      config,
      schema: {
        summary: 'Add assets to a collection',
        params: idParams,
        body: assetsBody,
        response: { 200: additionSchema },
      },
    },
    async ({ caller, params: { id }, body: { assetIds } }) => ({
      passedOver: new Set(assetIds).size - (await addToCollection(catalog, caller, id, assetIds)),
    }),
  );

  app.post(
    '/collections/:id/remove',
    {
      config,
      schema: { summary: 'Take assets out of a collection', params: idParams, body: assetsBody },
    },
    async ({ caller, params: { id }, body: { assetIds } }, reply) => {
      await removeFromCollection(catalog, caller, id, assetIds);
      return reply.status(204).send();
    },
  );

  app.put(
    '/collections/:id/assets/:assetId',
    { config, schema: { summary: 'Add an asset to a collection', params } },
    async ({ caller, params: { id, assetId } }, reply) => {
      if ((await addToCollection(catalog, caller, id, [assetId])) === 0) throw noSuchAsset(assetId);
      return reply.status(204).send();
    },
  );

  app.delete(
    '/collections/:id/assets/:assetId',
    { config, schema: { summary: 'Take an asset out of a collection', params } },
    async ({ caller, params: { id, assetId } }, reply) => {
      await removeFromCollection(catalog, caller, id, [assetId]);
      return reply.status(204).send();
    },
  );
};
