import { z } from 'zod';
import { LONGEST_APPROVER } from '../../../workflows/contract.ts';
import { createToken, listTokens, revokeToken } from '../../access/tokens.ts';
import { shortText } from '../../validation.ts';
import type { Routes } from '../app.ts';

const named = z.object({ name: shortText(LONGEST_APPROVER) });

export const tokenRoutes: Routes = (app, { catalog: { db } }) => {
  app.post(
    '/tokens',
    { schema: { summary: 'Make a token for an approver', body: named } },
    async ({ body: { name } }, reply) =>
      reply.status(201).send({ name, token: await createToken(db, name) }),
  );

  app.get('/tokens', { schema: { summary: 'List tokens' } }, async () => ({
    items: await listTokens(db),
  }));

  app.delete(
    '/tokens/:name',
    { schema: { summary: 'Revoke a token', params: named } },
    async ({ params }, reply) => {
      await revokeToken(db, params.name);
      return reply.status(204).send();
    },
  );
};
