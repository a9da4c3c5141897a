import { z } from 'zod';
import {
  duration,
  namedSections,
  oneOrMore,
  webAddress,
  webhookSecret,
} from '../../platform/config-values.ts';
import { scopeFields } from '../../processing/rules/condition.ts';
import { EVENT_TYPES } from '../../storage/catalog/journal.ts';

const subscriptionSchema = z.strictObject({
  url: webAddress.describe('Where events are posted'),
  secret: webhookSecret.describe(
    'The secret that signs events, as from `echo whsec_$(openssl rand -base64 32)`. The ' +
      'prefix is optional',
  ),
  types: oneOrMore(z.enum(EVENT_TYPES))
    .optional()
    .describe('The event types to send. By default all are sent'),
  ...scopeFields,
  rename: z
    .partialRecord(z.enum(EVENT_TYPES), z.string().min(1))
    .default({})
    .describe("Your own names for event types. `types` still uses Millrace's names"),
  retries: z.int().min(0).default(10).describe('How many times a failed delivery is tried again'),
  delay: duration
    .prefault('2s')
    .describe(
      'The delay before the first retry. It doubles each time, up to an hour. ' +
        '`Retry-After` is respected',
    ),
  parallelism: z
    .int()
    .min(1)
    .max(200)
    .default(15)
    .describe("How many of this subscription's events each server sends at once"),
  timeout: duration.prefault('15s').describe('The time limit for one delivery'),
});
export type Subscription = z.output<typeof subscriptionSchema>;

export const eventsConfigSchema = namedSections(subscriptionSchema);
