import type { CustomSteps } from './custom-steps.ts';

/**
 * Work is split over task queues so that slow work does not block other kinds, and each kind can be
 * scaled separately.
 */
export const QUEUES = [
  'workflows',
  'fetching',
  'images',
  'tagging',
  'steps',
  'imports',
  'publishing',
] as const;
export type Queue = (typeof QUEUES)[number];

/** The names that `--queues` takes: the built-in ones, and those that custom steps give. */
export function queuesOf({ customSteps }: { customSteps: CustomSteps }): string[] {
  return [...new Set([...QUEUES, ...[...customSteps.values()].map(({ queue }) => queue)])];
}
