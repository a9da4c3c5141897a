import { z } from 'zod';
import { STEP_NAMES, type StepName } from '../../../workflows/contract.ts';
import { duration, oneForEachCore } from '../../platform/config-values.ts';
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
  retries: number;
  delay: number;
  unreachableFor: number;
  timeout: number;
  parallelism: number;
  priority: 'high' | 'normal' | 'low';
}

function retrySettings(retries = 5): {
  retries: z.ZodDefault<z.ZodInt>;
  delay: z.ZodPrefault<typeof duration>;
} {
  return {
    retries: z
      .int()
      .min(0)
      .default(retries)
      .describe(
        'How many times the step is retried after a failure of its own, as opposed to an outage',
      ),
    delay: duration
      .prefault('2s')
      .describe('The delay before the first retry. It doubles with each retry'),
  };
}

function stepOptions(
  timeout: string,
  parallelism: number | z.ZodDefault<z.ZodInt>,
  { retries, unreachableFor = '1h' }: { retries?: number; unreachableFor?: string } = {},
): z.ZodPrefault<z.ZodType<StepOptions>> {
  return z
    .strictObject({
      ...retrySettings(retries),
      unreachableFor: duration
        .prefault(unreachableFor)
        .describe('How long to keep trying while a service is unreachable'),
      timeout: duration.prefault(timeout).describe('The time limit for one attempt'),
      parallelism: (typeof parallelism === 'number'
        ? z.int().min(1).default(parallelism)
        : parallelism
      ).describe('How many run at once in each worker'),
      priority: z
        .enum(['high', 'normal', 'low'])
        .default('normal')
        .describe(
          'The order among steps that share a task queue and its slots, as `mapTaxonomy` and ' +
            '`approve` do',
        ),
    })
    .prefault({});
}

export const stepsConfigSchema = z
  .strictObject({
    // This exceeds a feed's default `downloadsPerHost`, so a webhook's download finds a free slot.
    fetch: stepOptions('2h', 16).describe(
      "Downloads a file that came as a URL. A feed's sources are retried in the same way",
    ),
    move: stepOptions('30m', 2).describe('Detects the type of a file, and chooses its path'),
    enrich: stepOptions('30m', oneForEachCore(1)).describe(
      'Reads a file, and makes its renditions',
    ),
    lookup: stepOptions('5m', 4).describe('Asks another system about an asset'),
    tag: stepOptions('15m', 8).describe(
      'Shows the preview to a model. With a local model, `parallelism` is at most 2',
    ),
    mapTaxonomy: stepOptions('5m', 8).describe('Turns tags and metadata into terms'),
    describe: stepOptions('15m', 4, { retries: 2, unreachableFor: '10s' }).describe(
      'Has a model write alt text. It gives up soon, so that a service that is down does ' +
        'not hold assets back',
    ),
    transcode: stepOptions('6h', 1).describe('Makes an MP4 of a video'),
    approve: stepOptions('5m', 8).describe('Applies the approval rules'),
    publish: z
      .strictObject({
        ...retrySettings(),
        timeout: duration.prefault('2h').describe('The time limit for one attempt'),
      })
      .prefault({})
      .describe('Writes to a target. Each target sets its own `parallelism`'),
  })
  .prefault({});
