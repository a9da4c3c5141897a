import { z } from 'zod';
import { readMarker } from '../../catalog/markers.ts';
import type { Routes } from '../app.ts';

export const healthRoutes: Routes = (app, { catalog, store, temporal }) => {
  const schema = {
    summary: 'Whether the catalog and Temporal can be reached',
    security: [],
    response: { 200: z.object({ status: z.enum(['ok', 'warn', 'critical']) }) },
  };

  app.get('/health', { schema }, async () => {
    const checks = await Promise.allSettled([
      readMarker(catalog.db, 'namespace'),
      temporal.call((client) => client.workflowService.getSystemInfo({})),
    ]);
    const isWell = checks.every(({ status }) => status === 'fulfilled');
    return { status: isWell ? ('ok' as const) : ('critical' as const) };
  });

  app.get(
    '/health/live',
    { schema: { summary: 'Whether the process answers', security: [] } },
    () => ({
      status: 'ok',
    }),
  );

  app.get(
    '/health/ready',
    { schema: { summary: 'Whether uploads can be accepted; 503 if not', security: [] } },
    async (_, reply) => {
      const checks = await Promise.allSettled([
        readMarker(catalog.db, 'namespace'),
        store.sizeOf('probe'),
      ]);
      const isReady = checks.every(({ status }) => status === 'fulfilled');
      return reply.status(isReady ? 200 : 503).send({ status: isReady ? 'ok' : 'critical' });
    },
  );
};
