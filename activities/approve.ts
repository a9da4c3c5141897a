import { Context } from '@temporalio/activity';
import { factsWithoutEdits } from '../src/assets/approval/needed-stages.ts';
import { openReview } from '../src/assets/approval/review.ts';
import { Attempt } from '../src/assets/runs/attempt.ts';
import { inOpenRun } from '../src/assets/runs/runs.ts';
import { catchUpOnSteps } from '../src/assets/runs/step-outputs.ts';
import type { Run, Standing } from '../workflows/contract.ts';
import { reportFailure } from './failures.ts';
import type { WorkerServices } from './worker-services.ts';

/** The step is a single transaction, so an attempt is recorded separately only if it fails. */
export async function approve(
  { catalog, config, taxonomy, log }: WorkerServices,
  run: Run,
): Promise<Standing> {
  try {
    return await catalog.write((tx) =>
      inOpenRun(tx, run, async (record): Promise<Standing> => {
        if (await catchUpOnSteps(tx, config.customSteps, record)) return 'superseded';
        return openReview(tx, record, config, factsWithoutEdits(config, taxonomy, record));
      }),
    );
  } catch (error) {
    const attempt = new Attempt(catalog, run, 'approve', Context.current().info.attempt);
    const failure = await attempt.fail(error, config.steps.approve);
    throw typeof failure === 'string' ? error : reportFailure(log, failure, { asset: run.assetId });
  }
}
