import { z } from 'zod';
import { orJust } from '../../platform/config-values.ts';
import type { Logger } from '../../platform/log.ts';
import type { Vocabulary } from './scoring/by-name.ts';
import { localConfigSchema, type LocalConfig } from './local/config.ts';
import { LocalTagger } from './local/local-tagger.ts';
import {
  openAiConfigSchema,
  rekognitionConfigSchema,
  type OpenAiConfig,
  type RekognitionConfig,
} from './remote/config.ts';
import { OpenAiService } from './remote/openai.ts';
import { RekognitionService } from './remote/rekognition.ts';
import { RemoteTagger } from './remote/remote-tagger.ts';
import type { Tagger } from './tagger.ts';

export type TaggingConfig = LocalConfig | OpenAiConfig | RekognitionConfig | { type: 'none' };

export function taggingConfigSchema(baseFolder: string): z.ZodType<TaggingConfig> {
  const taggers = z.discriminatedUnion('type', [
    localConfigSchema(baseFolder),
    openAiConfigSchema,
    rekognitionConfigSchema,
    z.strictObject({ type: z.literal('none').describe('Turns tagging off') }),
  ]);
  return orJust('type', z.preprocess(localByDefault, taggers)).prefault({});
}

function localByDefault(section: unknown): unknown {
  return typeof section === 'object' ? { type: 'local', ...section } : section;
}

/** Undefined when tagging is turned off. Nothing starts until the tagger is first used. */
export function createTagger(
  config: TaggingConfig,
  vocabulary: Vocabulary,
  log: Logger,
): Tagger | undefined {
  const { taxonomy } = vocabulary;
  switch (config.type) {
    case 'local':
      return new LocalTagger(config, vocabulary, log);
    case 'openai':
      return new RemoteTagger(new OpenAiService(config, taxonomy, log), config);
    case 'rekognition':
      return new RemoteTagger(new RekognitionService(config, taxonomy), config);
    case 'none':
      return undefined;
  }
}
