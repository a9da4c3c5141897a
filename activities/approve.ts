import { inOpenRun, standingOf } from '../src/assets/runs/runs.ts';
import type { Run, Standing } from '../workflows/contract.ts';
import type { WorkerServices } from './plumbing/worker-services.ts';

/** Applies the approval rules, which either settle the version or have it wait for people. */
export function approve(services: WorkerServices, run: Run): Promise<Standing> {
  return services.catalog.write((tx) =>
    inOpenRun(tx, services, run, async ({ report }) =>
      standingOf(services, run, await report({ type: 'reachReview' })),
    ),
  );
}
