import { createHash } from 'node:crypto';
import path from 'node:path';
import { Tensor } from '@huggingface/transformers';
import type { Encoders } from '../src/tagging/local/clip-encoders.ts';
import { clipScorer } from '../src/tagging/local/clip.ts';
import { localConfigSchema } from '../src/tagging/local/config.ts';
import { strongestTags } from '../src/tagging/local/load-model.ts';
import { loadTaxonomy } from '../src/taxonomy/load-taxonomy.ts';
import { mappingConfigSchema, mapTerms } from '../src/taxonomy/map-terms.ts';
import { Taxonomy } from '../src/taxonomy/taxonomy.ts';
import { openModel, previewOf } from './tagging-model.ts';

// What a large taxonomy adds to a picture's cost. The phrase cache, the scoring and the mapping are
// the product's own, at CLIP's size. CLIP's encoders are stood in for by pseudo-random vectors, and
// the time of its picture encoder, which no taxonomy changes, by that of a real ViT-B/16.

const DIMENSIONS = 512;
const ROUNDS = 40;

/** ViT-B/32, the default CLIP's encoder, works on 50 patches where ViT-B/16 works on 197. */
const SHARE_OF_PATCHES = 50 / 197;

const TAGGING = localConfigSchema('.').parse({ type: 'local' });
const MAPPING = mappingConfigSchema.parse({});
const METADATA = { keywords: ['dog beds', 'kayak', 'summer', 'live animals'] };

interface Trial {
  /** How many phrases were embedded at the first start, and at the second. */
  embedded: number[];
  scoreAndMap(): Promise<unknown>;
}

export async function measureScale(samples: string, models: string, cache: string): Promise<void> {
  const large = await loadTaxonomy(path.join(samples, 'taxonomies/google-product-categories.json'));
  const small = new Taxonomy(large.terms.slice(0, 50));
  const [few, many] = [await prepare(small, cache), await prepare(large, cache)];
  const preview = await previewOf(path.join(samples, 'labelled/000000000285.jpg'));
  const vit = openModel(path.join(models, 'vit-base-patch16-224'), small);

  const [inference = 0, fewMs = 0, manyMs = 0] = await medianTimes([
    () => vit.tag(preview),
    () => few.scoreAndMap(),
    () => many.scoreAndMap(),
  ]).finally(() => vit.close());

  const row = ({ embedded }: Trial, ms: number): object => ({
    'phrases embedded, first start': embedded[0],
    'second start': embedded[1],
    'scoring and mapping, ms': Number(ms.toFixed(2)),
  });
  const ratio = (encoder: number): string => ((encoder + manyMs) / (encoder + fewMs)).toFixed(2);
  console.log(`\nScale: stand-in vectors of ${DIMENSIONS} numbers, medians of ${ROUNDS} rounds`);
  console.table({
    [`${small.terms.length} terms`]: row(few, fewMs),
    [`${large.terms.length} terms`]: row(many, manyMs),
  });
  console.log(`A real ViT-B/16 takes ${inference.toFixed(0)} ms. Large over small, per picture:`);
  console.log(`  ${ratio(inference)} with that encoder`);
  console.log(
    `  ${ratio(inference * SHARE_OF_PATCHES)} with its time scaled to ViT-B/32's patches`,
  );
}

async function prepare(taxonomy: Taxonomy, cache: string): Promise<Trial> {
  let count = 0;
  // The picture is like one of the terms, so that there is a tag to map.
  const picture = vectorFor('a photo of bird food.');
  const encoders: Encoders = {
    embedPicture: () => Promise.resolve(picture),
    embedTexts(texts) {
      count += texts.length;
      return Promise.resolve(texts.map(vectorFor));
    },
    releaseText: () => Promise.resolve(),
  };
  const store = { cache, fingerprint: () => Promise.resolve('stand-in'), report: (): void => {} };

  await clipScorer(encoders, store, taxonomy);
  const atFirst = count;
  const scorer = await clipScorer(encoders, store, taxonomy);
  const pixels = new Tensor('float32', [0], [1]);
  return {
    embedded: [atFirst, count - atFirst],
    async scoreAndMap() {
      const tags = strongestTags((await scorer.score(pixels)).scores, TAGGING);
      if (tags.length === 0) throw new Error('The stand-in picture got no tag to map.');
      return mapTerms(taxonomy, { tags, metadata: METADATA }, MAPPING);
    },
  };
}

function vectorFor(text: string): Float32Array {
  const bytes = createHash('shake256', { outputLength: DIMENSIONS }).update(text).digest();
  const vector = Float32Array.from(bytes, (byte) => byte - 127.5);
  const length = Math.hypot(...vector);
  return vector.map((value) => value / length);
}

/** The tasks take turns, so that other load on the machine falls on all alike. */
async function medianTimes(tasks: (() => Promise<unknown>)[]): Promise<number[]> {
  const runs = tasks.map((task) => ({ task, times: [] as number[] }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const { task, times } of runs) {
      const start = performance.now();
      await task();
      times.push(performance.now() - start);
    }
  }
  return runs.map(({ times }) => times.sort((one, other) => one - other)[ROUNDS >> 1] ?? 0);
}
