import { Context } from '@temporalio/activity';
import { Attempt } from '../src/assets/runs/attempt.ts';
import { inOpenRun, standingOf } from '../src/assets/runs/runs.ts';
import type { Run, Standing } from '../workflows/contract.ts';
import { reportFailure } from './plumbing/failures.ts';
import type { WorkerServices } from './plumbing/worker-services.ts';

/** The step is a single transaction, so an attempt is recorded separately only if it fails. */
export async function approve(services: WorkerServices, run: Run): Promise<Standing> {
  const { catalog, config, log } = services;
  try {
    return await catalog.write((tx) =>
      inOpenRun(tx, services, run, async ({ report }) =>
        standingOf(services, run, await report({ type: 'reachReview' })),
      ),
    );
  } catch (error) {
    const attempt = new Attempt(services, run, 'approve', Context.current().info.attempt);
    const failure = await attempt.fail(error, config.steps.approve);
    throw typeof failure === 'string' ? error : reportFailure(log, failure, { asset: run.assetId });
  }
}
