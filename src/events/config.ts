import { z } from 'zod';
import { EVENT_TYPES } from '../catalog/journal.ts';
import { duration, namedSections, oneOrMore, webAddress, webhookSecret } from '../config/values.ts';
import { scopeFields } from '../rules/condition.ts';

const subscriptionSchema = z.strictObject({
  url: webAddress,
  secret: webhookSecret,
  types: oneOrMore(z.enum(EVENT_TYPES)).optional(),
  ...scopeFields,
  rename: z.partialRecord(z.enum(EVENT_TYPES), z.string().min(1)).default({}),
  retries: z.int().min(0).default(10),
  delay: duration.prefault('2s'),
  parallelism: z.int().min(1).max(200).default(15),
  timeout: duration.prefault('15s'),
});
export type Subscription = z.output<typeof subscriptionSchema>;

export const eventsConfigSchema = namedSections(subscriptionSchema);
