import type { z } from 'zod';
import type { Config as ConfigBelow } from '../outlets/services.ts';
import type { ServicesWith } from '../storage/services.ts';
import { bucketsConfigSchema } from './buckets/config.ts';
import { feedsConfigSchema } from './feeds/config.ts';

/** The sections of the configuration file that say where assets come from. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `Config` comes from it
export function sourcesSections(baseFolder: string) {
  return {
    feeds: feedsConfigSchema(baseFolder).describe(
      "Vendors' lists of assets, and folders of files, to import. See docs/feeds.md",
    ),
    buckets: bucketsConfigSchema.describe(
      'The buckets whose notifications bring files in. See docs/intake.md',
    ),
  };
}

type Sections = z.output<z.ZodObject<ReturnType<typeof sourcesSections>>>;

/** The part of the configuration that this floor (layer of the source) may use. */
export type Config = Omit<ConfigBelow, 'feeds'> & Sections;

export type Services = ServicesWith<Config>;
