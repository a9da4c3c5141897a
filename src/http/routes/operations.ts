import { z } from 'zod';
import { allTimeTotals } from '../../assets/steps/step-totals.ts';
import { processingStatus, processingStatusSchema } from '../../operations/processing-status.ts';
import { rulesStatus, rulesStatusSchema } from '../../operations/rules-status.ts';
import { auditPageSchema, auditQuerySchema, auditTrail } from '../../assets/views/audit.ts';
import { failureGroups, failureGroupSchema } from '../../operations/failures.ts';
import { metricsOf } from '../../operations/metrics.ts';
import { queueSchema, queueStatistics, setPaused, type Queue } from '../../operations/queue.ts';
import { taggingStatus, taggingStatusSchema } from '../../operations/tagging-status.ts';
import { countPending } from '../../outlets/events/undelivered.ts';
import { destinationsOf } from '../../outlets/publishing/config.ts';
import type { Services } from '../../runtime/services.ts';
import { whyClosed } from '../../storage/catalog/closure.ts';
import { THE_CATALOG } from '../../storage/catalog/journal.ts';
import type { Routes } from '../app.ts';
import { authorise } from '../authenticate.ts';
import { listOf } from '../replies.ts';

const closureSchema = z.object({ reason: z.string().nullable() });
export type Closure = z.output<typeof closureSchema>;

function statistics({ catalog, config }: Services): Promise<Queue> {
  return queueStatistics(catalog.db, config);
}

export const operationRoutes: Routes = (app, context) => {
  const { db } = context.catalog;
  const response = { 200: queueSchema };

  app.get(
    '/queue',
    { schema: { summary: 'Statistics, overall and for each step', response } },
    () => statistics(context),
  );

  app.get(
    '/tagging',
    {
      config: { allow: 'viewer', whileClosed: true },
      schema: {
        summary: 'Whether the tagging model is ready',
        response: { 200: taggingStatusSchema },
      },
    },
    ({ caller }) => taggingStatus(context, caller),
  );

  app.get(
    '/processing',
    {
      config: { allow: 'contributor', whileClosed: true },
      schema: {
        summary: 'Whether new files are being processed',
        response: { 200: processingStatusSchema },
      },
    },
    () => processingStatus(db),
  );

  app.get(
    '/closure',
    {
      config: { allow: 'viewer', whileClosed: true },
      schema: {
        summary: 'Why a restored library is closed, if it is',
        response: { 200: closureSchema },
      },
    },
    async () => ({ reason: (await whyClosed(db)) ?? null }),
  );

  app.get(
    '/rules',
    {
      schema: {
        summary: 'The version of the rules in force',
        response: { 200: rulesStatusSchema },
      },
    },
    () => rulesStatus(context),
  );

  app.get(
    '/audit',
    {
      schema: {
        summary: 'The audit trail of the installation: new rules, restores, and forgotten targets',
        querystring: auditQuerySchema,
        response: { 200: auditPageSchema },
      },
    },
    ({ query }) => auditTrail(db, THE_CATALOG, query),
  );

  for (const [command, paused] of Object.entries({ pause: true, resume: false })) {
    app.post(
      `/queue/${command}`,
      { schema: { summary: `${command} processing`, response } },
      async () => {
        await context.catalog.write((tx) => setPaused(tx, paused));
        return statistics(context);
      },
    );
  }

  app.get(
    '/failures',
    {
      schema: {
        summary: 'Failures, and steps that are being tried again, by cause',
        response: listOf(failureGroupSchema),
      },
    },
    async () => ({ items: await failureGroups(db, [...destinationsOf(context.config).keys()]) }),
  );
};

export const metricsRoutes: Routes = (app, context) => {
  const options = { schema: { summary: 'Prometheus metrics' } };
  app.addHook('onRequest', (request) => authorise(request, context));
  app.get('/metrics', options, async (_, reply) => {
    const undelivered = await countPending(context.catalog.db);
    return reply
      .type('text/plain; version=0.0.4')
      .send(
        await metricsOf(
          await statistics(context),
          await allTimeTotals(context.catalog.db),
          undelivered,
        ),
      );
  });
};
