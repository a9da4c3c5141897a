import { z } from 'zod';
import type { Config as ConfigBelow } from '../aem/services.ts';
import type { ServicesWith } from '../storage/services.ts';
import { retentionConfigSchema } from './housekeeping/retention.ts';
import type { RuleHistory } from './rules/rule-sets.ts';

/** The sections of the configuration file that concern keeping Millrace running. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `Config` comes from it
export function operationsSections() {
  return {
    retention: retentionConfigSchema,
    /** How many assets may be queued before health becomes `warn` or `critical`. */
    health: z
      .strictObject({ warn: z.int().min(0).default(100), critical: z.int().min(0).default(500) })
      .prefault({}),
  };
}

type Sections = z.output<z.ZodObject<ReturnType<typeof operationsSections>>>;

/** The part of the configuration that this floor (layer of the source) may use. */
export type Config = ConfigBelow & Sections;

export type Services = ServicesWith<Config> & { rules: RuleHistory };
