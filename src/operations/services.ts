import { z } from 'zod';
import type { Config as ConfigBelow } from '../aem/services.ts';
import type { ServicesWith } from '../storage/services.ts';
import { retentionConfigSchema } from './housekeeping/retention.ts';
import type { RuleHistory } from './rules/rule-sets.ts';

/** The sections of the configuration file that concern keeping Millrace running. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `Config` comes from it
export function operationsSections() {
  return {
    retention: retentionConfigSchema.describe(
      'How long the hourly housekeeping keeps each kind of record. See docs/operations.md',
    ),
    health: z
      .strictObject({
        warn: z
          .int()
          .min(0)
          .default(100)
          .describe('The status is `warn` when more assets than this are queued'),
        critical: z
          .int()
          .min(0)
          .default(500)
          .describe('The status is `critical` when more assets than this are queued'),
      })
      .prefault({})
      .describe(
        'When a backlog shows in `/health`. Assets of imports and jobs, and those that wait ' +
          'for approval, do not count. See docs/operations.md',
      ),
  };
}

type Sections = z.output<z.ZodObject<ReturnType<typeof operationsSections>>>;

/** The part of the configuration that this floor (layer of the source) may use. */
export type Config = ConfigBelow & Sections;

export type Services = ServicesWith<Config> & { rules: RuleHistory };
