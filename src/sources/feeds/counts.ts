import { z } from 'zod';

export const countsSchema = z.object({
  records: z.int().describe('The sum of the next seven'),
  created: z.int(),
  replaced: z.int().describe('New bytes'),
  updated: z.int().describe('Metadata only'),
  unchanged: z.int(),
  obsolete: z.int(),
  rejected: z.int().describe('Records that could not be used'),
  failed: z.int().describe('Assets that failed in the pipeline'),
  retired: z.int().describe('Assets taken down, as obsolete or as missing'),
});

/**
 * `records` is not stored. It is computed for display, so it always equals the sum of its parts.
 */
export type Counts = Omit<z.output<typeof countsSchema>, 'records'>;

export function noCounts(): Counts {
  return {
    created: 0,
    replaced: 0,
    updated: 0,
    unchanged: 0,
    obsolete: 0,
    rejected: 0,
    failed: 0,
    retired: 0,
  };
}

export function withTotal(counts: Counts): z.output<typeof countsSchema> {
  const { retired, ...parts } = counts;
  return { records: Object.values(parts).reduce((sum, count) => sum + count), ...counts };
}

/** Whether records failed, and every other record was rejected. `retired` counts no records. */
export function hasOnlyFailures({ failed, rejected, retired, ...others }: Counts): boolean {
  return failed > 0 && Object.values(others).every((count) => count === 0);
}
