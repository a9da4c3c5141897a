import { z } from 'zod';
import type { Routes } from '../app.ts';

export const healthRoutes: Routes = (app, { catalog, temporal }) => {
  const schema = {
    summary: 'Whether the catalog and Temporal can be reached',
    security: [],
    response: { 200: z.object({ status: z.enum(['ok', 'warn', 'critical']) }) },
  };

  app.get('/health', { schema }, async () => {
    const checks = await Promise.allSettled([
      catalog.db.selectFrom('markers').select('name').execute(),
      temporal.call((client) => client.workflowService.getSystemInfo({})),
    ]);
    const isWell = checks.every(({ status }) => status === 'fulfilled');
    return { status: isWell ? ('ok' as const) : ('critical' as const) };
  });
};
