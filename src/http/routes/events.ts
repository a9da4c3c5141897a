import { z } from 'zod';
import { cloudEventOf, cloudEventSchema } from '../../outlets/events/cloud-event.ts';
import { listUndelivered, sendAgain, undeliveredSchema } from '../../outlets/events/undelivered.ts';
import { shortText } from '../../platform/validation.ts';
import { eventsAfter } from '../../storage/catalog/journal.ts';
import type { Routes } from '../app.ts';

const paging = z.strictObject({
  cursor: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});

const undeliveredListSchema = z.object({ items: z.array(undeliveredSchema), total: z.int() });
export type UndeliveredList = z.output<typeof undeliveredListSchema>;

export const eventRoutes: Routes = (app, { catalog: { db } }) => {
  app.get(
    '/events',
    {
      schema: {
        summary: 'The journal, oldest first',
        querystring: paging,
        response: {
          200: z.object({
            items: z.array(cloudEventSchema),
            next: z.string().describe('Ask again with this, now or later'),
          }),
        },
      },
    },
    async ({ query: { cursor, limit } }) => {
      const entries = await eventsAfter(db, cursor, limit);
      return {
        items: entries.map((entry) => cloudEventOf(entry)),
        next: String(entries.at(-1)?.position ?? cursor),
      };
    },
  );

  app.get(
    '/events/undelivered',
    {
      schema: {
        summary: 'Events whose delivery has failed',
        querystring: paging.pick({ limit: true }),
        response: { 200: undeliveredListSchema },
      },
    },
    ({ query: { limit } }) => listUndelivered(db, limit),
  );

  app.post(
    '/events/resend',
    {
      schema: {
        summary: "Send undelivered events again: all, or one subscription's, or one",
        body: z
          .strictObject({ subscription: shortText(64), id: shortText(64) })
          .partial()
          .nullish(),
        response: { 202: z.object({ events: z.int() }) },
      },
    },
    async ({ body }, reply) => reply.status(202).send({ events: await sendAgain(db, body ?? {}) }),
  );
};
