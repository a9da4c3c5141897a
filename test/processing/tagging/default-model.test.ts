import { readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { measureAccuracy } from '../../../bench/tagging-accuracy.ts';
import { measureTeaching } from '../../../bench/teaching.ts';
import { openQueryModel, previewOf } from '../../../bench/tagging-model.ts';
import { DEFAULT_MODEL } from '../../../src/processing/tagging/local/siglip/releases.ts';
import { dot, unit } from '../../../src/processing/tagging/vectors.ts';
import { Taxonomy } from '../../../src/processing/taxonomy/taxonomy.ts';
import { describeWithRealModels, MODEL_CACHE, SAMPLES } from '../../support/real-models.ts';
import { openTagger } from './taggers.ts';

/** Made by PyTorch, with `.ci/siglip-reference.py`. */
const reference = JSON.parse(readFileSync(new URL('siglip-reference.json', import.meta.url)));
/** Made by the picture tower as it is converted, which is how release 0.2.0 ran it. */
const stored = JSON.parse(readFileSync(new URL('stored-embeddings.json', import.meta.url)));
const cosineTo = (base64, embedding) =>
  dot(unit(new Int8Array(Buffer.from(base64, 'base64'))), embedding);

function waves(frequency) {
  const pixels = Uint8Array.from({ length: 224 * 224 * 3 }, (_, at) => {
    const [channel, x, y] = [at % 3, Math.floor(at / 3) % 224, Math.floor(at / 3 / 224)];
    return 127.5 + 127 * Math.sin(frequency * (x * (channel + 1) + (y * y) / 50));
  });
  return sharp(pixels, { raw: { width: 224, height: 224, channels: 3 } })
    .png()
    .toBuffer();
}

describeWithRealModels('the default model', () => {
  beforeEach(() => {
    process.env.MILLRACE_CACHE = MODEL_CACHE;
  });

  test('embeds pictures as the reference implementation does', async () => {
    const { tagger } = openTagger({ waitForModel: '1h' });
    for (const [frequency, expected] of Object.entries(reference.pictures)) {
      const embedding = await tagger.embed(await waves(Number(frequency)));
      expect(cosineTo(expected, embedding)).toBeGreaterThan(0.98);
    }
  });

  test('embeds pictures as it did for the stored embeddings, a plain drawing included', async () => {
    const { tagger } = openTagger({ waitForModel: '1h' });
    const circle =
      '<svg width="300" height="300"><circle cx="150" cy="150" r="60" fill="red"/></svg>';
    const drawing = await sharp(Buffer.from(circle)).png().toBuffer();
    const photo = await previewOf(path.join(SAMPLES, 'labelled', '000000000885.jpg'));
    expect(cosineTo(stored.drawing, await tagger.embed(drawing))).toBeGreaterThan(0.995);
    expect(cosineTo(stored.photo, await tagger.embed(photo))).toBeGreaterThan(0.995);
  });

  test('keeps the fingerprint that stored embeddings carry', async () => {
    const { tagger } = openTagger({ waitForModel: '1h' });
    expect((await tagger.ready()).recipe).toBe('8d4dfde2ed207230');
  });

  test('tells look-alike cartons apart from five examples each', async () => {
    const trial = { examples: 5, taught: 'all', hasLibrary: true };
    const isCarton = (folder) => /^(Juice|Milk)/.test(folder);
    const [{ found, right, unrelated }] = await measureTeaching(
      SAMPLES,
      DEFAULT_MODEL,
      [trial],
      isCarton,
    );
    expect([found >= 85, right >= 90, unrelated <= 5]).toEqual([true, true, true]);
  }, 600_000);

  test('embeds texts as the reference implementation does', async () => {
    const model = openQueryModel(DEFAULT_MODEL);
    try {
      for (const [text, expected] of Object.entries(reference.texts)) {
        expect(cosineTo(expected, (await model.embed(text)).vector)).toBeGreaterThan(0.98);
      }
    } finally {
      await model.close();
    }
  });

  test('reaches the stated quality on the labelled photos', async () => {
    const shares = await measureAccuracy(path.join(SAMPLES, 'labelled'), DEFAULT_MODEL);
    const share = (name) => shares[name].part / shares[name].whole;
    expect(share('photosWithRightTerm')).toBeGreaterThanOrEqual(0.9);
    expect(share('termsThatAreRight')).toBeGreaterThanOrEqual(0.75);
    // In three of these photos, the only people are a speck.
    expect(shares.peopleFound.part).toBeGreaterThanOrEqual(0.85 * (shares.peopleFound.whole - 3));
    expect(share('peopleWhereNobodyIs')).toBeLessThanOrEqual(0.15);
    expect(share('rightAmongFirstThree')).toBeGreaterThanOrEqual(0.7);
    expect(share('right at 0.8 to 1')).toBeGreaterThanOrEqual(0.8);
  });

  test.each([
    ['Person', []],
    ['Talent', ['people']],
  ])("finds people under a taxonomy's own word, %s", async (name, synonyms) => {
    const terms = [
      { levels: [name], synonyms },
      { levels: ['Tennis'], synonyms: [] },
    ];
    const { tagger } = openTagger({ waitForModel: '1h', minConfidence: 0.5 }, new Taxonomy(terms));
    const labelsOf = async (file) => {
      const { tags } = await tagger.tag(await previewOf(path.join(SAMPLES, 'labelled', file)));
      return tags.map(({ label }) => label).sort();
    };
    expect(await labelsOf('000000000885.jpg')).toEqual([name, 'Tennis']);
    expect(await labelsOf('000000000285.jpg')).toEqual([]);
  });
});
