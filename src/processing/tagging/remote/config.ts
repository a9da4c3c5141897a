import { z } from 'zod';
import { duration } from '../../../platform/config-values.ts';

const address = z
  .url({ protocol: /^https?$/, error: 'expected an address that starts with http:// or https://' })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'expected an address with no password in it');

const maxTags = z.int().positive().max(1000).default(10);

const remote = {
  /** Calls a second, across all workers. */
  perSecond: z.number().positive().default(5),
  /** How long to wait before trying again after the service rejects the key or the model. */
  retryAfter: duration.prefault('5m'),
};

export const chatConfigSchema = z.strictObject({
  /** There is no default, so that pictures are sent only to an address that someone chose. */
  url: address,
  model: z.string().trim().min(1),
  apiKey: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, 'expected a key with no spaces or line breaks')
    .optional(),
  /** Further fields of the request, such as `reasoning_effort`. */
  parameters: z.record(z.string(), z.json()).default({}),
  timeout: duration.prefault('2m'),
  ...remote,
});

export const openAiConfigSchema = chatConfigSchema.extend({ type: z.literal('openai'), maxTags });

export const rekognitionConfigSchema = z.strictObject({
  type: z.literal('rekognition'),
  region: z.string().regex(/^[a-z\d-]+$/, 'expected a region such as eu-west-1'),
  endpoint: address.optional(),
  minConfidence: z.number().min(0).max(1).default(0.5),
  timeout: duration.prefault('30s'),
  maxTags,
  ...remote,
});

export type ChatConfig = z.output<typeof chatConfigSchema>;
export type OpenAiConfig = z.output<typeof openAiConfigSchema>;
export type RekognitionConfig = z.output<typeof rekognitionConfigSchema>;
