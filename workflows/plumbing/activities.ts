import { proxyActivities, type ActivityOptions } from '@temporalio/workflow';
import type { Activities } from '../../activities/index.ts';

/**
 * Temporal retries quickly and without limit. The activity itself tracks the retry budgets in the
 * catalog, sets the delay after a failure and decides when to stop, so this delay applies only
 * after a worker has died.
 */
const RETRY = { initialInterval: '200ms', backoffCoefficient: 1 } as const;

/**
 * Temporal detects a dead worker only by a missed heartbeat, so this dominates recovery time. An
 * asset's steps get the configured timeout in its place.
 */
const HEARTBEAT_TIMEOUT = '8s';

/**
 * Returns activity proxies. They use the workflow's own task queue unless `options` names another.
 */
export function activities(summary: string, options: ActivityOptions = {}): Activities {
  return proxyActivities<Activities>({
    summary,
    startToCloseTimeout: '5m',
    retry: RETRY,
    ...options,
    heartbeatTimeout: options.heartbeatTimeout ?? HEARTBEAT_TIMEOUT,
  });
}
