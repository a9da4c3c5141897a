import { z } from 'zod';
import { ADMIN } from '../../assets/access/caller.ts';
import {
  issue,
  listTokens,
  revokeTokens,
  signInLink,
  tokenSchema,
} from '../../assets/access/credentials.ts';
import { passwordSchema, isPassword } from '../../assets/access/passwords.ts';
import { throttled } from '../../assets/access/throttle.ts';
import {
  addUser,
  changeUser,
  listUsers,
  removeUser,
  requireUser,
  userChangesSchema,
  userNameSchema,
  userSchema,
  findUser,
} from '../../assets/access/users.ts';
import { Refusal } from '../../platform/errors.ts';
import { publicUrl } from '../../platform/settings.ts';
import { shortText } from '../../platform/validation.ts';
import type { Routes } from '../app.ts';
import { idParams, listOf } from '../replies.ts';

const named = z.object({ name: userNameSchema });

const newTokenSchema = z.object({ id: z.string(), name: z.string(), token: z.string() });
export type NewToken = z.output<typeof newTokenSchema>;

export const userRoutes: Routes = (app, { catalog, settings }) => {
  const { db } = catalog;

  app.get(
    '/users',
    {
      schema: {
        summary: 'List users',
        response: listOf(userSchema),
      },
    },
    async () => ({
      items: await listUsers(db),
    }),
  );

  app.post(
    '/users',
    {
      schema: {
        summary: 'Add a user',
        body: userChangesSchema.omit({ was: true, followsProvider: true }).extend({
          ...named.shape,
          readmit: z
            .boolean()
            .optional()
            .describe('Lets the removed single sign-on user of this name back in'),
        }),
        response: { 201: userSchema },
      },
    },
    async ({ body: { name, ...details } }, reply) =>
      reply.status(201).send(await addUser(catalog, name, details)),
  );

  app.patch(
    '/users/:name',
    {
      schema: {
        summary: 'Change a user',
        params: named,
        body: userChangesSchema,
        response: { 200: userSchema },
      },
    },
    ({ params, body }) => changeUser(catalog, params.name, body),
  );

  app.delete(
    '/users/:name',
    { schema: { summary: 'Remove a user, with their tokens, sessions and links', params: named } },
    async ({ caller, params }, reply) => {
      await removeUser(catalog.as(caller), params.name);
      return reply.status(204).send();
    },
  );

  app.post(
    '/me/password',
    {
      config: { allow: 'viewer', whileClosed: true },
      schema: {
        summary: 'Change your own password, which signs you out everywhere',
        body: z.strictObject({ current: z.string().max(1000), password: passwordSchema }),
      },
    },
    async ({ caller: { name }, body: { current, password }, ip }, reply) => {
      const guess = async (): Promise<boolean> =>
        isPassword(current, (await findUser(db, name))?.passwordHash);
      if (!(await throttled(db, name, ip, guess)))
        throw new Refusal('forbidden', 'Your current password is wrong.');
      await changeUser(catalog, name, { password });
      return reply.status(204).send();
    },
  );

  app.post(
    '/sign-in-links',
    {
      schema: {
        summary: 'A link that signs a user in once, within an hour',
        body: named.partial().nullish(),
        response: { 201: z.object({ url: z.string() }) },
      },
    },
    async ({ body }, reply) => {
      const { name } = body?.name ? await requireUser(db, body.name) : ADMIN;
      return reply.status(201).send({ url: await signInLink(db, publicUrl(settings), name) });
    },
  );

  app.post(
    '/tokens',
    {
      schema: {
        summary: "Make a token with a user's rights",
        body: named.extend({ label: shortText(200).optional() }),
        response: { 201: newTokenSchema },
      },
    },
    async ({ body }, reply) => {
      const { name } = await requireUser(db, body.name);
      const { id, secret } = await issue(db, 'token', name, undefined, body.label);
      return reply.status(201).send({ id, name, token: secret });
    },
  );

  app.get(
    '/tokens',
    {
      schema: {
        summary: 'List tokens',
        response: listOf(tokenSchema),
      },
    },
    async () => ({
      items: await listTokens(db),
    }),
  );

  app.delete(
    '/tokens/:id',
    { schema: { summary: "Revoke a token, or by a user's name, all of theirs", params: idParams } },
    async ({ params: { id } }, reply) => {
      await revokeTokens(db, id);
      return reply.status(204).send();
    },
  );
};
