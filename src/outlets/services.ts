import { z } from 'zod';
import type { Config as ConfigBelow } from '../assets/services.ts';
import type { ServicesWith } from '../storage/services.ts';
import { deliveryConfigSchema } from './delivery/config.ts';
import { eventsConfigSchema } from './events/config.ts';
import { notificationsConfigSchema } from './notifications/config.ts';
import { publishConfigSchema, publicFieldsSchema } from './publishing/config.ts';

/** The sections of the configuration file that say where assets, events and notifications go. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- `Config` comes from it
export function outletsSections(baseFolder: string) {
  return {
    publish: publishConfigSchema(baseFolder).describe(
      'The targets that approved assets are published to. See docs/publishing.md',
    ),
    publicFields: publicFieldsSchema.describe(
      'The metadata fields that may leave Millrace, through targets, shares and galleries',
    ),
    keepPosition: z
      .boolean()
      .default(false)
      .describe(
        'Whether originals keep their GPS position when they leave through targets, shares ' +
          "and viewers' downloads",
      ),
    delivery: deliveryConfigSchema
      .optional()
      .describe(
        'Serves resized pictures at `/media`. It is off unless this is set. See ' +
          'docs/delivery.md',
      ),
    events: eventsConfigSchema.describe(
      'The subscriptions that events are sent to. See docs/api.md',
    ),
    notifications: notificationsConfigSchema.describe(
      'Who is told of failures and of assets that wait. See docs/operations.md',
    ),
  };
}

type Sections = z.output<z.ZodObject<ReturnType<typeof outletsSections>>>;

/** The part of the configuration that this floor (layer of the source) may use. */
export interface Config extends Omit<ConfigBelow, 'publish'>, Sections {
  feeds: ReadonlyMap<string, { folder?: string; publish: 'now' | 'defer' }>;
}

export type Services = ServicesWith<Config>;
