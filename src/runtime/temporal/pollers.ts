import type { WorkerOptions } from '@temporalio/worker';
import type { StepName } from '../../../workflows/contract.ts';
import { QUEUES, type Queue } from '../../assets/steps/queues.ts';
import { parallelismOf, QUEUE_OF_STEP, taskQueueOf } from '../../assets/steps/step-options.ts';
import { destinationsOf } from '../../outlets/publishing/config.ts';
import type { Settings } from '../../platform/settings.ts';
import type { Config } from '../config/schema.ts';
import { WORKFLOW_BUNDLE } from './bundle.ts';

export type Poller = Pick<WorkerOptions, 'taskQueue'> & Partial<WorkerOptions>;

/** Jobs and housekeeping run as short activities, so any number of them can share these slots. */
const JOB_SLOTS = 4;

/** A feed has at most an import, a dry run and a watcher at once, so these slots limit nothing. */
const FEED_SLOTS = 1000;

/** Decisions, withdrawals and expiry go on during a pause. */
export function isPausable(queue: string): boolean {
  return queue !== 'workflows' && queue !== 'publishing';
}

/**
 * The embedded server handles one request at a time, in order of arrival. Low concurrency keeps the
 * backlog in the task queues, where an upload can overtake it. A cluster has more latency, and
 * needs more concurrent requests to make up for it.
 */
export function concurrencyFor({ TEMPORAL_ADDRESS: cluster }: Settings): Partial<WorkerOptions> {
  return cluster
    ? { maxConcurrentWorkflowTaskExecutions: 16 }
    : { maxConcurrentWorkflowTaskExecutions: 4, maxConcurrentActivityTaskPolls: 2 };
}

/**
 * The task queues that a name in `--queues` selects, but for those of work that the worker `lacks` something
 * for. Temporal enforces a queue's rate limit across all workers.
 */
export function pollersOf(queue: string, config: Config, lacks: Map<string, string>): Poller[] {
  const builtIn = QUEUES.find((each) => each === queue);
  const has =
    (section: string) =>
    ([name]: [string, unknown]): boolean =>
      !lacks.has(`${section}.${name}`);
  const publish = new Map([...config.publish].filter(has('publish')));
  const custom = [...config.customSteps]
    .filter(has('customSteps'))
    .filter(([, step]) => step.queue === queue);
  return [
    ...(builtIn ? builtInPollersOf(builtIn, { ...config, publish }) : []),
    ...custom.map(([name, { parallelism, perSecond }]) => ({
      taskQueue: taskQueueOf(config, `step-${name}`),
      maxConcurrentActivityTaskExecutions: parallelism,
      maxTaskQueueActivitiesPerSecond: perSecond,
    })),
  ];
}

function builtInPollersOf(queue: Queue, config: Config): Poller[] {
  const taskQueue = taskQueueOf(config, queue);
  // Slots equal the step's parallelism. With a spare slot, an activity would wait in this worker
  // when another worker could have run it.
  const forStep = (step: StepName): Poller => ({
    taskQueue: taskQueueOf(config, QUEUE_OF_STEP[step]),
    maxConcurrentActivityTaskExecutions: parallelismOf(config, step),
  });

  switch (queue) {
    case 'workflows':
      return [
        {
          taskQueue,
          maxConcurrentActivityTaskExecutions:
            parallelismOf(config, 'mapTaxonomy') + parallelismOf(config, 'approve'),
          workflowBundle: { codePath: WORKFLOW_BUNDLE },
          // Enough for the files of one upload. Beyond this, a workflow is replayed after each of its steps.
          maxCachedWorkflows: 1000,
          // How long a workflow waits for a dead worker that had it cached.
          stickyQueueScheduleToStartTimeout: '3s',
        },
        { taskQueue: taskQueueOf(config, 'jobs'), maxConcurrentActivityTaskExecutions: JOB_SLOTS },
      ];
    case 'fetching':
      return [forStep('fetch'), forStep('lookup')];
    // These steps share workers, so that only those workers read and cache originals.
    case 'images':
      return [forStep('move'), forStep('enrich'), forStep('transcode')];
    case 'steps':
      return [];
    case 'tagging': {
      const rate = 'perSecond' in config.tagging ? config.tagging.perSecond : undefined;
      return [
        { ...forStep('tag'), maxTaskQueueActivitiesPerSecond: rate },
        // Also with no `describe` setting, or assets that were given the step would wait for ever.
        { ...forStep('describe'), maxTaskQueueActivitiesPerSecond: config.describe?.perSecond },
      ];
    }
    case 'publishing':
      return [...destinationsOf(config)].flatMap(([target, { perSecond, parallelism }]) => [
        {
          taskQueue: `${taskQueue}-${target}`,
          maxConcurrentActivityTaskExecutions: parallelism,
          maxTaskQueueActivitiesPerSecond: perSecond,
        },
        // Removals have slots of their own, and no rate limit.
        {
          taskQueue: `${taskQueueOf(config, 'removing')}-${target}`,
          maxConcurrentActivityTaskExecutions: parallelism,
        },
      ]);
    case 'imports':
      return [
        { taskQueue, maxConcurrentActivityTaskExecutions: FEED_SLOTS },
        {
          taskQueue: taskQueueOf(config, 'watching'),
          maxConcurrentActivityTaskExecutions: FEED_SLOTS,
          // A watcher has nothing to finish, so it must not hold up a pause or a shutdown.
          shutdownGraceTime: 0,
          maxHeartbeatThrottleInterval: '1m',
        },
      ];
  }
}
