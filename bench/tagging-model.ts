import { pino } from 'pino';
import sharp from 'sharp';
import { localConfigSchema, type LocalConfig } from '../src/processing/tagging/local/config.ts';
import { LocalTagger } from '../src/processing/tagging/local/local-tagger.ts';
import { QueryModel } from '../src/processing/tagging/local/query-model.ts';
import type { Taxonomy } from '../src/processing/taxonomy/taxonomy.ts';

const log = pino({ level: 'silent' });

/** The default settings, but patient with a download. */
function configFor(model: string): LocalConfig {
  return localConfigSchema('.').parse({ type: 'local', model, waitForModel: '1h' });
}

export function openModel(model: string, taxonomy: Taxonomy): LocalTagger {
  return new LocalTagger(configFor(model), { taxonomy, mapping: { oneOf: [] } }, log);
}

export function openQueryModel(model: string): QueryModel {
  return new QueryModel(configFor(model), log);
}

export function previewOf(photo: string): Promise<Buffer> {
  const size = { width: 1280, height: 1280, fit: 'inside', withoutEnlargement: true } as const;
  return sharp(photo).autoOrient().resize(size).jpeg().toBuffer();
}
