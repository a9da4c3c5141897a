import { existsSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { duration } from '../../../platform/config-values.ts';
import { DEFAULT_MODEL } from './siglip/releases.ts';

const HUB_ID = /^\w[\w.-]*\/\w[\w.-]*$/;

const schema = z.strictObject({
  type: z.literal('local').describe("Runs a model on the worker's own CPU. This is the default"),
  model: z.string().trim().min(1).default(DEFAULT_MODEL).describe('A Hugging Face id, or a folder'),
  maxTags: z.int().positive().default(10).describe('The most tags that an asset gets'),
  minConfidence: z.number().min(0).max(1).default(0.35).describe('Less confident tags are dropped'),
  threads: z
    .int()
    .positive()
    .optional()
    .describe(
      'How many threads the model uses, by default one for each core. Lower it ' +
        'when several workers share a machine',
    ),
  waitForModel: duration
    .prefault('60s')
    .describe('How long assets wait for the model, counted from when it starts to load'),
  retryAfter: duration
    .prefault('30s')
    .describe('How long to wait after a failed load before trying again'),
});

export type LocalConfig = z.output<typeof schema>;

/** Once parsed, `model` is a Hugging Face id or an absolute folder. */
export function localConfigSchema(baseFolder: string): typeof schema {
  return schema.overwrite((config) => {
    const folder = path.resolve(baseFolder, config.model);
    const isHubId = HUB_ID.test(config.model) && !existsSync(folder);
    return isHubId ? config : { ...config, model: folder };
  });
}
