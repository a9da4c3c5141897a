import { expect, test } from '@jest/globals';
import sharp from 'sharp';
import { isSrgbProfile } from '../../../src/processing/media/color/srgb-profile.ts';
import { picture } from '../../support/pictures.ts';

test.each([
  ['srgb', true],
  ['p3', false],
])('the profile %s needs no conversion: %s', async (name, expected) => {
  const tagged = await sharp(await picture())
    .withIccProfile(name)
    .toBuffer();
  expect(await isSrgbProfile((await sharp(tagged).metadata()).icc)).toBe(expected);
});
