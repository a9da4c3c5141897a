import { z } from 'zod';
import { duration } from '../../../platform/config-values.ts';

const address = z
  .url({ protocol: /^https?$/, error: 'expected an address that starts with http:// or https://' })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'expected an address with no password in it');

const maxTags = z
  .int()
  .positive()
  .max(1000)
  .default(10)
  .describe('The most tags that an asset gets');

const remote = {
  perSecond: z
    .number()
    .positive()
    .default(5)
    .describe('The most calls a second, across all workers'),
  retryAfter: duration
    .prefault('5m')
    .describe('How long to wait before trying again after the service rejects the settings'),
};

export const chatConfigSchema = z.strictObject({
  url: address.describe(
    'The address of the API. There is no default, so that pictures go only to an address ' +
      'that you chose',
  ),
  model: z.string().trim().min(1).describe('The name of a vision model there'),
  apiKey: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, 'expected a key with no spaces or line breaks')
    .optional()
    .describe('The key, if the server wants one'),
  parameters: z
    .record(z.string(), z.json())
    .default({})
    .describe('Further fields of each request, such as `reasoning_effort`'),
  timeout: duration.prefault('2m').describe('The time limit for one call'),
  ...remote,
});

export const openAiConfigSchema = chatConfigSchema.extend({
  type: z.literal('openai').describe('Uses an OpenAI-compatible chat API'),
  maxTags,
});

export const rekognitionConfigSchema = z.strictObject({
  type: z.literal('rekognition').describe('Uses Amazon Rekognition'),
  region: z
    .string()
    .regex(/^[a-z\d-]+$/, 'expected a region such as eu-west-1')
    .describe('The AWS region'),
  endpoint: address.optional().describe('Another address for the service'),
  minConfidence: z
    .number()
    .min(0)
    .max(1)
    .default(0.5)
    .describe('Less confident labels are dropped'),
  timeout: duration.prefault('30s').describe('The time limit for one call'),
  maxTags,
  ...remote,
});

export type ChatConfig = z.output<typeof chatConfigSchema>;
export type OpenAiConfig = z.output<typeof openAiConfigSchema>;
export type RekognitionConfig = z.output<typeof rekognitionConfigSchema>;
