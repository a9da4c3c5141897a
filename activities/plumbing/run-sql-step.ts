import { Context } from '@temporalio/activity';
import { Attempt } from '../../src/assets/runs/attempt.ts';
import type { Run, StepName } from '../../workflows/contract.ts';
import { reportFailure } from './failures.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { WorkerServices } from './worker-services.ts';

export type SqlStep<Answer> = (
  services: WorkerServices,
  run: Run,
  attempt: Attempt,
) => Promise<Answer>;

/** Runs a step that is a single transaction. Its attempt is recorded separately only if it fails. */
export function runSqlStep<Answer>(
  services: WorkerServices,
  run: Run,
  name: StepName,
  work: SqlStep<Answer>,
): Promise<Answer> {
  const { config, log } = services;
  const attempt = new Attempt(services, run, name, Context.current().info.attempt);
  return withHeartbeat(log, () =>
    work(services, run, attempt).catch(async (error: unknown) => {
      const failure = await attempt.fail(error, config.steps[name]);
      const fields = { asset: run.assetId, step: name };
      throw typeof failure === 'string' ? error : reportFailure(log, failure, fields);
    }),
  );
}
