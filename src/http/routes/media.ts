import { hash } from 'node:crypto';
import { z } from 'zod';
import { findGallery } from '../../assets/galleries/find-gallery.ts';
import { galleryKeysOf } from '../../assets/galleries/membership.ts';
import type { Released } from '../../assets/release/released.ts';
import { cachingHeaders, galleryTag } from '../../outlets/delivery/cdn.ts';
import { Delivery } from '../../outlets/delivery/delivery.ts';
import { noSuchPicture } from '../../outlets/delivery/live-assets.ts';
import { parametersSchema } from '../../outlets/delivery/parameters.ts';
import { gallerySchema, itemOf } from '../../outlets/galleries/listing.ts';
import { batched } from '../../platform/batched.ts';
import { Refusal } from '../../platform/errors.ts';
import { requireOpen } from '../../storage/catalog/closure.ts';
import type { Routes } from '../app.ts';
import { sendPicture } from '../send-picture.ts';

/** A header has to stay short, and an asset's own tag is enough to purge its pictures. */
const MOST_GALLERY_TAGS = 10;

export const mediaRoutes: Routes = (app, context) => {
  const { catalog, config, rules } = context;
  const started = config.delivery && new Delivery(context, config.delivery);
  app.addHook('onClose', async () => started?.close());

  function deliveryFor(url: string): Delivery {
    if (!started)
      throw new Refusal('not-found', 'Image delivery is off. Set `delivery` to turn it on.');
    started.requireAccess(url);
    return started;
  }

  const loadGallery = batched(async (keys) => {
    await Promise.all([rules.refresh(catalog.db), requireOpen(catalog.db)]);
    const load = async (key: string): Promise<[string, Released[]]> => [
      key,
      await findGallery(catalog, config, key),
    ];
    return new Map(await Promise.all(keys.map(load)));
  });

  async function membersOf(key: string): Promise<Released[]> {
    const members = await loadGallery(key);
    if (members?.length) return members;
    const remedy = config.galleries ? '' : ' Set `galleries` to turn galleries on.';
    throw new Refusal('not-found', `There is no such gallery.${remedy}`);
  }

  const common = { security: [], querystring: parametersSchema(config.delivery) };
  const key = z.string().transform((text) => text.normalize());

  app.get(
    '/media/*',
    {
      schema: {
        ...common,
        summary: 'An approved asset, by path or id, resized',
        params: z.object({ '*': z.string() }),
      },
    },
    async (request, reply) => {
      const { url, params } = request;
      const delivery = deliveryFor(url);
      const isSent = await sendPicture(request, reply, delivery, async () => {
        const asset = await delivery.live.find(params['*']);
        if (!asset) return undefined;
        const keys = galleryKeysOf(config, asset.metadata).slice(0, MOST_GALLERY_TAGS);
        const tags = [asset.assetId, ...keys.map(galleryTag)];
        return { asset, tags, expiries: [asset.expiresAt] };
      });
      if (isSent) return reply;
      // The redirect is temporary, because another asset may take the old path.
      return reply.redirect(delivery.addressOf(await delivery.live.movedTo(params['*']), url), 302);
    },
  );

  app.get(
    '/galleries/:key',
    {
      schema: {
        ...common,
        summary: "A gallery's pictures, in order",
        params: z.object({ key }),
        response: { 200: gallerySchema, 304: z.undefined().describe('It has not changed') },
      },
    },
    async ({ url, params: { key }, headers }, reply) => {
      const delivery = deliveryFor(url);
      const members = await membersOf(key);
      const items = members.map((asset) =>
        itemOf(asset, delivery.addressOf(asset.assetId, url), config.publicFields),
      );
      const etag = `"${hash('sha256', JSON.stringify(items), 'base64url')}"`;
      const expiries = members.map(({ expiresAt }) => expiresAt);
      reply.headers(cachingHeaders(delivery.config, { tags: [galleryTag(key)], expiries }));
      // A shop's own pages are on another origin, and the list needs no credentials.
      reply.headers({ etag, 'access-control-allow-origin': '*' });
      return headers['if-none-match']?.includes(etag) ? reply.status(304).send() : { key, items };
    },
  );

  app.get(
    '/galleries/:key/:n',
    {
      schema: {
        ...common,
        summary: "A gallery's nth picture, from 1",
        params: z.object({ key, n: z.coerce.number().int().min(1) }),
      },
    },
    async (request, reply) => {
      const { key, n } = request.params;
      const delivery = deliveryFor(request.url);
      const isSent = await sendPicture(request, reply, delivery, async () => {
        const members = await membersOf(key);
        const id = members[n - 1]?.assetId;
        const asset = id && (await delivery.live.find(id));
        if (!asset) return undefined;
        // When an earlier picture expires, another becomes the nth.
        const expiries = members.slice(0, n).map(({ expiresAt }) => expiresAt);
        return { asset, tags: [asset.assetId, galleryTag(key)], expiries };
      });
      if (isSent) return reply;
      throw noSuchPicture();
    },
  );
};
