import { z } from 'zod';
import {
  createShare,
  listShares,
  revokeShare,
  shareRequestSchema,
  limitedToCreator,
  assetsOf,
} from '../../outlets/sharing/shares.ts';
import { publicUrl } from '../../platform/settings.ts';
import type { Routes } from '../app.ts';
import { idParams, listOf } from '../replies.ts';

const shareSchema = z.object({
  id: z.string(),
  name: z.string().nullable(),
  assetIds: z.array(z.string()).describe('Those that it was made with'),
  collectionId: z.string().nullable(),
  shows: z
    .object({ count: z.int(), firstId: z.string().nullable() })
    .describe('What the link holds now'),
  createdBy: z.string(),
  createdAt: z.string(),
  expiresAt: z.string(),
  hasPassword: z.boolean(),
});
export type ShareView = z.output<typeof shareSchema>;

const newShareSchema = z.object({ id: z.string(), url: z.string() });
export type NewShare = z.output<typeof newShareSchema>;

export const shareRoutes: Routes = (app, { catalog, config: rules, settings }) => {
  const config = { allow: 'contributor' } as const;

  app.post(
    '/shares',
    {
      config,
      schema: {
        summary: 'Make a public link to approved assets',
        body: shareRequestSchema,
        response: { 201: newShareSchema },
      },
    },
    async ({ caller, body }, reply) => {
      const { id, secret } = await createShare(catalog, caller, body, rules.timeZone);
      return reply.status(201).send({ id, url: `${publicUrl(settings)}/s/${secret}` });
    },
  );

  app.get(
    '/shares',
    {
      config,
      schema: {
        summary: "Your latest open shares; an admin sees everyone's",
        response: listOf(shareSchema),
      },
    },
    async ({ caller }) => {
      const items = [];
      for (const share of await listShares(catalog.db, caller)) {
        const limited = await limitedToCreator(catalog.db, share);
        const assets = limited ? await assetsOf(catalog.db, limited) : [];
        const shows = { count: assets.length, firstId: assets[0]?.assetId ?? null };
        items.push({ ...share, shows, hasPassword: share.passwordHash !== null });
      }
      return { items };
    },
  );

  app.delete(
    '/shares/:id',
    { config, schema: { summary: 'Revoke a share', params: idParams } },
    async ({ caller, params: { id } }, reply) => {
      await revokeShare(catalog, caller, id);
      return reply.status(204).send();
    },
  );
};
