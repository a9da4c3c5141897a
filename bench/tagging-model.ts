import { pino } from 'pino';
import sharp from 'sharp';
import { localConfigSchema } from '../src/tagging/local/config.ts';
import { LocalTagger } from '../src/tagging/local/local-tagger.ts';
import type { Taxonomy } from '../src/taxonomy/taxonomy.ts';

/** The product's own tagger, with its default settings, but patient with a download. */
export function openModel(model: string, taxonomy: Taxonomy): LocalTagger {
  const config = localConfigSchema('.').parse({ type: 'local', model, waitForModel: '1h' });
  return new LocalTagger(config, taxonomy, pino({ level: 'silent' }));
}

export function previewOf(photo: string): Promise<Buffer> {
  const size = { width: 1280, height: 1280, fit: 'inside', withoutEnlargement: true } as const;
  return sharp(photo).autoOrient().resize(size).jpeg().toBuffer();
}
