import type { Config } from '../config/schema.ts';
import { QUEUES, taskQueueOf, type Queue } from '../pipeline/step-options.ts';
import type { Temporal } from './connection.ts';

const ACTIVITY_QUEUE = 2;
/** An idle worker renews its poll every minute. Temporal remembers it for five. */
const LONGEST_SILENCE_MS = 90_000;

/** The task queues that no worker has polled lately. */
export async function unpolledQueues(temporal: Temporal, config: Config): Promise<Queue[]> {
  const polled = await Promise.all(
    QUEUES.map(async (queue) => {
      const { pollers } = await temporal.call((client) =>
        client.workflowService.describeTaskQueue({
          namespace: client.options.namespace,
          taskQueue: { name: taskQueueOf(config, queue) },
          taskQueueType: ACTIVITY_QUEUE,
        }),
      );
      const times = pollers.map(({ lastAccessTime }) => Number(lastAccessTime?.seconds) * 1000);
      return times.some((time) => Date.now() - time < LONGEST_SILENCE_MS);
    }),
  );
  return QUEUES.filter((_, index) => !polled[index]);
}
