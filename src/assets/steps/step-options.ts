import { availableParallelism } from 'node:os';
import { z } from 'zod';
import { STEP_NAMES, type StepName } from '../../../workflows/contract.ts';
import { duration } from '../../platform/config-values.ts';
import type { CustomSteps } from './custom-steps.ts';
import type { Queue } from './queues.ts';

/** Each name in `--queues` selects the task queue of that name. Some also select one of these. */
type TaskQueue =
  | Queue
  | 'moving'
  | 'videos'
  | `step-${string}`
  | 'lookups'
  | 'describing'
  | 'jobs'
  | 'watching'
  | 'removing';

export function taskQueueOf(config: { queuePrefix: string }, queue: TaskQueue): string {
  return `${config.queuePrefix}-${queue}`;
}

/** A worker's slots belong to a task queue, so each step that can be slow has one of its own. */
export const QUEUE_OF_STEP: Record<StepName, TaskQueue> = {
  fetch: 'fetching',
  move: 'moving',
  enrich: 'images',
  lookup: 'lookups',
  tag: 'tagging',
  mapTaxonomy: 'workflows',
  describe: 'describing',
  transcode: 'videos',
  approve: 'workflows',
};

/** The steps that every version has once it has its bytes. A video gets `transcode` when it is filed. */
export function stepsFor(config: {
  lookup?: object;
  describe?: object;
  customSteps: CustomSteps;
}): string[] {
  const unconfigured = (['lookup', 'describe'] as const).filter((name) => !config[name]);
  const absent = ['fetch', 'transcode', ...unconfigured];
  return [...STEP_NAMES.filter((name) => !absent.includes(name)), ...config.customSteps.keys()];
}

export function needsTranscoding(
  { video }: { video: { transcode: boolean } },
  type: string | null,
): boolean {
  return video.transcode && type?.startsWith('video/') === true;
}

/**
 * A local model tags two pictures at a time. Its parallelism is capped, because an upload cannot
 * overtake pictures that are already waiting inside the worker.
 */
export function parallelismOf(
  { steps, tagging }: { steps: Record<StepName, StepOptions>; tagging: { type: string } },
  step: StepName,
): number {
  const most = step === 'tag' && tagging.type === 'local' ? 2 : Infinity;
  return Math.min(steps[step].parallelism, most);
}

export interface StepOptions {
  /** How many times to retry after the step's own failures, as opposed to outages. */
  retries: number;
  /** The delay before the first retry. It doubles with each retry. */
  delay: number;
  /** How long to keep trying while a service is unreachable. */
  unreachableFor: number;
  /** The time limit for one attempt. */
  timeout: number;
  /** How many can run at once in each worker. */
  parallelism: number;
  /** The priority relative to other steps on the same task queue. */
  priority: 'high' | 'normal' | 'low';
}

function stepOptions(
  timeout: string,
  parallelism: number,
  { retries = 5, unreachableFor = '1h' } = {},
): z.ZodPrefault<z.ZodType<StepOptions>> {
  return z
    .strictObject({
      retries: z.int().min(0).default(retries),
      delay: duration.prefault('2s'),
      unreachableFor: duration.prefault(unreachableFor),
      timeout: duration.prefault(timeout),
      parallelism: z.int().min(1).default(parallelism),
      priority: z.enum(['high', 'normal', 'low']).default('normal'),
    })
    .prefault({});
}

export const stepsConfigSchema = z
  .strictObject({
    // This exceeds a feed's default `downloadsPerHost`, so a webhook's download finds a free slot.
    fetch: stepOptions('2h', 16),
    move: stepOptions('30m', 2),
    enrich: stepOptions('30m', availableParallelism() + 1),
    lookup: stepOptions('5m', 4),
    tag: stepOptions('15m', 8),
    mapTaxonomy: stepOptions('5m', 8),
    // An asset goes on without alt text, so it does not wait long for any.
    describe: stepOptions('15m', 4, { retries: 2, unreachableFor: '10s' }),
    transcode: stepOptions('6h', 1),
    approve: stepOptions('5m', 8),
    // Publishing has no `parallelism` here, because each target sets its own.
    publish: z
      .strictObject({
        retries: z.int().min(0).default(5),
        delay: duration.prefault('2s'),
        timeout: duration.prefault('2h'),
      })
      .prefault({}),
  })
  .prefault({});
