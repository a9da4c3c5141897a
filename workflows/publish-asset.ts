import { activities } from './plumbing/activities.ts';
import type { PublishInput } from './contract.ts';

/**
 * Syncs one target with one asset's live snapshot. This is separate from `ingestAsset` because a
 * snapshot can still move, expire or be withdrawn long after that workflow has closed.
 */
export async function publishAsset({
  run,
  taskQueue,
  timeoutMs,
  heartbeatMs,
}: PublishInput): Promise<void> {
  const { publish } = activities(`Publish to ${run.target}`, {
    taskQueue,
    startToCloseTimeout: timeoutMs,
    heartbeatTimeout: heartbeatMs,
  });
  // If a target needs several requests, each is its own activity and is retried separately.
  while ((await publish(run)) === 'more');
}
