import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import sharp from 'sharp';
import { asTiff } from './as-tiff.ts';

// Converting from an ICC profile can take longer than decoding the picture, and most profiles only say sRGB. There
// are many such profiles, under many names, so each is tried on some colours.

const LEVELS = [0, 4, 12, 32, 64, 96, 128, 160, 192, 224, 255];
const COLORS = Buffer.from(
  LEVELS.flatMap((red) => LEVELS.flatMap((green) => LEVELS.flatMap((blue) => [red, green, blue]))),
);
const TOLERANCE = 1;

const known = new LRUCache<string, boolean>({ max: 100 });

/** Whether converting 8-bit RGB from this profile to sRGB would change nothing. */
export async function isSrgbProfile(profile: Buffer): Promise<boolean> {
  const key = hash('sha256', profile);
  const isSrgb = known.get(key) ?? (await changesNothing(profile));
  known.set(key, isSrgb);
  return isSrgb;
}

async function changesNothing(profile: Buffer): Promise<boolean> {
  const size = { width: COLORS.length / 3, height: 1, channels: 3 };
  const picture = sharp(asTiff({ ...size, space: 'RGB', data: COLORS, profile }), {
    failOn: 'none',
  });
  const converted = await picture.raw().toBuffer();
  return COLORS.every((level, at) => Math.abs(level - converted[at]!) <= TOLERANCE);
}
