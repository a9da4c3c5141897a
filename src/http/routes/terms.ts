import { z } from 'zod';
import { changeAsset } from '../../assets/life-cycle/commit.ts';
import { termNamed } from '../../assets/teaching/examples.ts';
import { suggestionsFor } from '../../assets/teaching/suggestions.ts';
import { describeTerms, termSchema } from '../../assets/teaching/terms.ts';
import { assetPageSchema } from '../../assets/views/asset-schema.ts';
import { describeMatches } from '../../assets/views/describe-matches.ts';
import type { Caller } from '../../assets/access/caller.ts';
import type { Routes } from '../app.ts';
import { listOf } from '../replies.ts';

export const termRoutes: Routes = (app, context) => {
  const config = { allow: 'approver' } as const;
  const path = z.string().describe("The term's full path, or a name that only it has");
  const params = z.object({ path, assetId: z.string() });

  app.get(
    '/terms',
    {
      config,
      schema: {
        summary: 'The taxonomy, with what each term has been taught',
        response: listOf(termSchema),
      },
    },
    async ({ caller }) => ({ items: await describeTerms(context, caller) }),
  );

  app.get(
    '/taxonomy',
    {
      config,
      schema: { summary: "Every term's path, with no counts", response: listOf(z.string()) },
    },
    () => ({ items: context.config.taxonomy.terms.map((term) => term.path) }),
  );

  app.get(
    '/terms/:path',
    {
      config,
      schema: {
        summary: 'One term, with what it has been taught',
        params: z.object({ path }),
        response: { 200: termSchema },
      },
    },
    async ({ caller, params: asked }) => {
      const term = termNamed(context.config.taxonomy, asked.path);
      const [described] = await describeTerms(context, caller, [term]);
      return described;
    },
  );

  app.get(
    '/terms/:path/suggestions',
    {
      config,
      schema: {
        summary: 'The pictures that are likeliest to show a term, of those that nobody has judged',
        params: z.object({ path }),
        querystring: z.object({ limit: z.coerce.number().int().min(1).max(200).default(24) }),
        response: { 200: assetPageSchema },
      },
    },
    async ({ caller, params: asked, query }) => {
      const term = termNamed(context.config.taxonomy, asked.path);
      return describeMatches(context, await suggestionsFor(context, term, caller), query, caller);
    },
  );

  function mark(
    caller: Caller,
    asked: z.output<typeof params>,
    is: boolean | null,
  ): Promise<unknown> {
    const event = { type: 'teach', term: asked.path, is } as const;
    return context.catalog.as(caller).write((tx) => changeAsset(tx, context, asked.assetId, event));
  }

  app.put(
    '/terms/:path/examples/:assetId',
    {
      config,
      schema: {
        summary: 'Mark an asset as an example of a term, or as a counter-example',
        params,
        body: z
          .strictObject({ is: z.boolean().default(true).describe('False for a counter-example') })
          .nullish(),
      },
    },
    async ({ caller, params: asked, body }, reply) => {
      await mark(caller, asked, body?.is ?? true);
      return reply.status(204).send();
    },
  );

  app.delete(
    '/terms/:path/examples/:assetId',
    { config, schema: { summary: 'Take that mark back', params } },
    async ({ caller, params: asked }, reply) => {
      await mark(caller, asked, null);
      return reply.status(204).send();
    },
  );
};
