import { writeFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  DefaultLogger,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import { createActivities } from '../../activities/index.ts';
import type { Workbench } from '../../activities/workbench.ts';
import { messageOf } from '../errors.ts';
import { startWatching } from '../feeds/watch.ts';
import type { Logger } from '../log.ts';
import { QUEUES, taskQueueOf, type Queue } from '../pipeline/step-options.ts';
import { repeat } from '../repeat.ts';
import { whenAborted } from '../shutdown.ts';
import { startCatchingUp } from '../tagging/catch-up.ts';
import type { TaggingConfig } from '../tagging/create-tagger.ts';
import { connectionOptions } from './addresses.ts';
import { WORKFLOW_BUNDLE } from './bundle.ts';
import { Temporal } from './connection.ts';
import { startDispatcher } from './dispatcher.ts';

/** Under the 30 s that orchestrators commonly allow between SIGTERM and SIGKILL. */
const DRAIN_MS = 20_000;

/** An activity that waits inside a worker could have been run by another, so slots stay few. */
const SLOTS: Record<Queue, number> = {
  workflows: 16,
  // More than one feed's downloads from one host, so that a webhook's finds a slot free.
  fetching: 16,
  imports: 8,
  images: availableParallelism() + 1,
  tagging: 4,
};

const WORKFLOW_OPTIONS: Partial<WorkerOptions> = {
  workflowBundle: { codePath: WORKFLOW_BUNDLE },
  // Most workflows are waiting for a person, and replaying one costs little.
  maxCachedWorkflows: 200,
  maxConcurrentWorkflowTaskExecutions: 16,
  // How long a workflow waits for a dead worker that had it cached.
  stickyQueueScheduleToStartTimeout: '3s',
};

/** Temporal holds the rate for the whole queue, so it is kept however many workers there are. */
function meteredOptions(tagging: TaggingConfig): Partial<WorkerOptions> {
  if (!('perSecond' in tagging)) return {};
  return {
    maxTaskQueueActivitiesPerSecond: tagging.perSecond,
    maxConcurrentActivityTaskExecutions: 16,
  };
}

/** Works until it is asked to stop, then lets running steps finish for a while. */
export async function runWorker(
  bench: Workbench,
  queues: readonly Queue[] = QUEUES,
): Promise<void> {
  const { settings, config, log, stopping: stop } = bench;
  const runtime = installRuntime(log);
  const temporal = new Temporal(settings);
  const dispatcher = startDispatcher(bench, temporal);
  const tagger = queues.includes('tagging') ? bench.tagger : undefined;
  const catchUp = tagger && startCatchingUp(bench, tagger);
  const watchers = queues.includes('imports') ? startWatching(bench) : [];
  const connection = await connectWhenUp(temporal, bench, stop);

  try {
    if (!connection) return;
    const activities = createActivities(bench);
    const workers = await Promise.all(
      queues.map((queue) =>
        Worker.create({
          connection,
          namespace: settings.TEMPORAL_NAMESPACE,
          taskQueue: taskQueueOf(config, queue),
          activities,
          maxConcurrentActivityTaskExecutions: SLOTS[queue],
          maxHeartbeatThrottleInterval: '2s',
          shutdownGraceTime: DRAIN_MS,
          shutdownForceTime: DRAIN_MS + 5000,
          ...(queue === 'workflows' && WORKFLOW_OPTIONS),
          ...(queue === 'tagging' && meteredOptions(config.tagging)),
        }),
      ),
    );
    log.info('Worker is ready');
    // A worker has no port to probe, so a container's health check looks at this file's age.
    const alive = path.join(settings.MILLRACE_DATA, 'worker-alive');
    const pulse = repeat('Touching worker-alive', 10_000, log, () => writeFile(alive, ''));
    const stopped = whenAborted(stop).then(() => {
      log.info('Draining');
      return pulse.stop();
    });
    await Promise.all(workers.map((worker) => worker.runUntil(stopped)));
    await connection.close();
  } finally {
    await Promise.all([dispatcher.stop(), catchUp?.stop(), ...watchers.map((it) => it.stop())]);
    await temporal.close();
    // It ends with its last connection, but not if there never was one.
    if (!connection) await runtime.shutdown();
  }
}

async function connectWhenUp(
  temporal: Temporal,
  { settings, log }: Workbench,
  stop: AbortSignal,
): Promise<NativeConnection | undefined> {
  while (!stop.aborted) {
    // The dispatcher says why Temporal is out of reach, so this waits for it in silence.
    const isUp = await temporal.ready().catch(() => false);
    try {
      if (isUp) return await NativeConnection.connect(connectionOptions(settings));
    } catch (error) {
      log.warn(`The worker cannot connect to Temporal: ${messageOf(error)}`);
    }
    await sleep(isUp ? 5000 : 500);
  }
  return undefined;
}

function installRuntime(log: Logger): Runtime {
  return Runtime.install({
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
    logger: new DefaultLogger('WARN', ({ message, meta = {} }) => {
      const { error, workflowId: workflow, activityType: step } = meta as Record<string, unknown>;
      // Steps report their own failures, with the asset and the next delay.
      if ((error as { type?: string } | undefined)?.type === 'StepFailed') return;
      if (message.startsWith('No workflows registered')) return;
      log.warn({ workflow, step }, error ? `${message}: ${messageOf(error)}` : message);
    }),
  });
}
