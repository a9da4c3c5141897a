import path from 'node:path';
import { expect, test } from '@jest/globals';
import sharp from 'sharp';
import { phraseForTitle, titleMatch } from '../../../src/processing/quality/title.ts';
import { watermarkOf } from '../../../src/processing/quality/watermark.ts';
import { backgroundPhrases } from '../../../src/processing/tagging/scoring/phrases.ts';
import { DEFAULT_MODEL } from '../../../src/processing/tagging/local/siglip/releases.ts';
import { installedFile } from '../../../src/platform/installation.ts';
import { ProcessPool } from '../../../src/platform/isolation/process-pool.ts';
import { describeWithRealModels, MODEL_CACHE, SAMPLES } from '../../support/real-models.ts';

test.each(['0123456789abcdef', 'constructor'])('the model "%s" has no watermark measure', (id) => {
  expect(watermarkOf(new Float32Array(768), id)).toBeNull();
});

describeWithRealModels('the default model', () => {
  test('sees a watermark and a wrong title on a photo that nothing was fitted to', async () => {
    const script = installedFile('dist/src/processing/tagging/local/model-process.js');
    const pool = new ProcessPool({ script, size: 1 });
    const call = (method, input) => pool.call(method, input, { timeoutMs: 600_000 });
    const bear = () => sharp(path.join(SAMPLES, 'labelled/000000000285.jpg'));
    const mark = `<svg width="500" height="200"><text x="20" y="120" font-size="72" fill="white"
      opacity=".5" font-family="sans-serif">wildshots</text></svg>`;
    try {
      const cache = path.join(MODEL_CACHE, 'models');
      const source = { model: DEFAULT_MODEL, cache, hub: process.env.HF_ENDPOINT };
      const { id, calibration } = await call('load', source);
      const embed = async (image) => call('embedPicture', await image.jpeg().toBuffer());
      const clean = await embed(bear());
      const marked = await embed(bear().composite([{ input: Buffer.from(mark) }]));
      expect(watermarkOf(clean, id)).toBeLessThan(0.5);
      expect(watermarkOf(marked, id)).toBeGreaterThan(0.5);

      const titles = ['Brown bear', 'Leather office chair'].map((it) => phraseForTitle(it, false));
      const phrases = [...titles, ...(await backgroundPhrases())];
      const [right, wrong, ...background] = await call('embedPhrases', phrases);
      expect(titleMatch(clean, right, background, calibration)).toBeGreaterThan(0.5);
      expect(titleMatch(clean, wrong, background, calibration)).toBeLessThan(0.5);
    } finally {
      await pool.close();
    }
  }, 900_000);
});
