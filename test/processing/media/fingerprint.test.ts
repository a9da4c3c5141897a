import { readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import sharp from 'sharp';
import { comparerOf } from '../../../src/processing/media/decoding/compare-previews.ts';
import {
  distanceBetween,
  fingerprintOf,
  keysOf,
} from '../../../src/processing/media/decoding/fingerprint.ts';
import { picture, scene } from '../../support/pictures.ts';

const { MILLRACE_SAMPLES: samples } = process.env;

async function fingerprint(bytes) {
  const fitted = sharp(await bytes)
    .autoOrient()
    .resize(1280, 1280, { fit: 'inside', withoutEnlargement: true });
  const { data, info } = await fitted
    .toColourspace('srgb')
    .raw()
    .toBuffer({ resolveWithObject: true });
  const { width, height, channels } = info;
  const base64 = await fingerprintOf({ data, width, height, channels });
  return base64 && Buffer.from(base64, 'base64');
}

const isSamePicture = (one, other) => distanceBetween(one, other) <= 1;
const isFound = (copy, original) =>
  keysOf(copy).includes(keysOf(original)[0]) && isSamePicture(copy, original);
const seed = fc.integer({ min: 1, max: 1e6 });

test('a resized or recompressed copy is found', async () => {
  const copying = fc.record({
    width: fc.integer({ min: 300, max: 2000 }),
    format: fc.constantFrom('jpeg', 'webp'),
    quality: fc.integer({ min: 40, max: 95 }),
  });
  const property = fc.asyncProperty(seed, copying, async (seed, { width, format, quality }) => {
    const original = await scene({ seed, width: 2000 }).png({ compressionLevel: 0 }).toBuffer();
    const copy = sharp(original).resize(width).toFormat(format, { quality }).toBuffer();
    expect(isFound(await fingerprint(copy), await fingerprint(original))).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 12 });
});

test.each([
  ['another colour of the product', { color: '#1a2a55' }, { color: '#25282a' }],
  ['one of the same brightness', { color: '#cc2222' }, { color: '#227a22' }],
  ['the next frame, with the product moved a little', {}, { shift: 6 }],
])('%s is no copy', async (_, one, other) => {
  const property = fc.asyncProperty(seed, async (seed) => {
    const pair = [one, other].map((it) =>
      fingerprint(
        scene({ seed, ...it })
          .jpeg()
          .toBuffer(),
      ),
    );
    expect(isSamePicture(...(await Promise.all(pair)))).toBe(false);
  });
  await fc.assert(property, { seed: 1, numRuns: 5 });
});

test('previews tell apart a detail that is too small for a fingerprint, but not a smaller copy', async () => {
  const withStone = (background) =>
    scene()
      .composite([
        {
          input: { create: { width: 14, height: 14, channels: 3, background } },
          left: 100,
          top: 100,
        },
      ])
      .jpeg()
      .toBuffer();
  const [blue, green] = [await withStone('#6070a0'), await withStone('#608060')];
  expect(isFound(await fingerprint(blue), await fingerprint(green))).toBe(true);
  const isLikeBlue = comparerOf(blue);
  expect(await isLikeBlue(green)).toBe(false);
  expect(await isLikeBlue(await sharp(blue).resize(350).webp({ quality: 50 }).toBuffer())).toBe(
    true,
  );
});

test('blank pictures, such as white logos on nothing, have no fingerprint', async () => {
  expect(await fingerprint(picture({ color: '#ffffff80', format: 'png' }))).toBeUndefined();
  expect(await fingerprint(picture({ width: 1, height: 1 }))).toBeUndefined();
});

(samples ? test : test.skip)(
  'real photos: small copies are found, and a pan of 2% is not',
  async () => {
    const folder = path.join(samples, 'camera');
    for (const name of readdirSync(folder)) {
      const large = await sharp(path.join(folder, name))
        .autoOrient()
        .resize(1500, 1500, { fit: 'inside' })
        .jpeg()
        .toBuffer();
      const { width, height } = await sharp(large).metadata();
      const left = Math.round(width / 50);
      const [original, small, panned] = await Promise.all([
        fingerprint(path.join(folder, name)),
        fingerprint(sharp(large).resize(400).jpeg({ quality: 50 }).toBuffer()),
        fingerprint(
          sharp(large)
            .extract({ left, top: left, width: width - left, height: height - left })
            .toBuffer(),
        ),
      ]);
      expect([name, isFound(small, original), isSamePicture(panned, original)]).toEqual([
        name,
        true,
        false,
      ]);
    }
  },
);
