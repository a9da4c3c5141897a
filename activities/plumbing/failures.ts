import { ApplicationFailure, Context } from '@temporalio/activity';
import ms from 'ms';
import type { Failure } from '../../src/assets/runs/retry-budget.ts';
import { typeOf, stackOf } from '../../src/platform/errors.ts';
import type { Logger } from '../../src/platform/log.ts';

/** Logs a failure with its stack, and tells Temporal its kind, its cause and when to try again. */
export function reportFailure(
  log: Logger,
  failure: Failure,
  fields: object = {},
): ApplicationFailure {
  const { reason, budget, retryInMs, cause, assetStatus } = failure;
  const { activityType: step, workflowExecution } = Context.current().info;
  const type = cause === undefined ? 'WorkerLost' : typeOf(cause);
  const workflow = workflowExecution?.workflowId;
  log.warn({ step, ...fields, workflow, type, budget, retryInMs, stack: stackOf(cause) }, reason);
  const next =
    retryInMs === undefined ? '' : `; the next attempt is in ${ms(Math.round(retryInMs))}`;
  return ApplicationFailure.create({
    type,
    message: `${reason} (${budget}${next})`,
    cause: cause instanceof Error ? cause : undefined,
    details: assetStatus && [assetStatus],
    nonRetryable: retryInMs === undefined,
    nextRetryDelay: retryInMs,
  });
}
