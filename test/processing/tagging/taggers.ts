import { afterEach, beforeEach } from '@jest/globals';
import { pino } from 'pino';
import sharp from 'sharp';
import {
  createTagger,
  taggingConfigSchema,
} from '../../../src/processing/tagging/create-tagger.ts';
import { levelsOf, Taxonomy } from '../../../src/processing/taxonomy/taxonomy.ts';
import { scratchFolder } from '../../support/scratch.ts';

export const taxonomyOf = (...paths) =>
  new Taxonomy(paths.map((path) => ({ levels: levelsOf(path), synonyms: [] })));

export const COLOURS = taxonomyOf('Colours > Red', 'Colours > Green', 'Colours > Blue');

const open = [];

beforeEach(() => {
  process.env.MILLRACE_CACHE = scratchFolder();
});

afterEach(() => Promise.all(open.splice(0).map((tagger) => tagger.close())));

/** A local tagger that is closed when the test ends, and the messages that it logs. */
export function openTagger(settings, taxonomy = COLOURS) {
  const logged = [];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line).msg) });
  const tagger = createTagger(
    taggingConfigSchema('/').parse(settings),
    { taxonomy, mapping: { oneOf: [] } },
    log,
  );
  open.push(tagger);
  return { tagger, logged };
}

export const plain = (background, { width = 320, height = 200 } = {}) =>
  sharp({ create: { width, height, channels: 4, background } });

export async function labelsFor(tagger, colour) {
  const { tags } = await tagger.tag(await plain(colour).jpeg().toBuffer());
  return tags.map((tag) => tag.label);
}
