import sharp, { type Metadata as Header, type Sharp } from 'sharp';
import { messageOf } from '../../../platform/errors.ts';
import type { Metadata } from '../../../platform/metadata.ts';
import { isHighDynamicRange, type CodePoints } from '../color/code-points.ts';
import { codePointsInExif, codePointsInHeif, codePointsInPng } from '../color/declared-color.ts';
import { isSrgbProfile } from '../color/srgb-profile.ts';
import type { DecodeLimits, Pixels, Size, Source } from './decoder.ts';
import { pixelsFrom, pixelsOf, pixelsOfCmyk } from './pixels.ts';

const COLOR_SPACES: Record<string, string> = {
  srgb: 'RGB',
  rgb: 'RGB',
  rgb16: 'RGB',
  scrgb: 'RGB',
  'b-w': 'Gray',
  grey16: 'Gray',
  cmyk: 'CMYK',
  lab: 'Lab',
  labs: 'Lab',
  labq: 'Lab',
};

/** Opens what sharp decodes itself: a file, or a picture that another decoder took out of one. */
export async function open(
  input: string | Buffer,
  limits: DecodeLimits,
  toPixels = pixelsOf,
): Promise<Source> {
  const noLimits = { limitInputPixels: false, limitInputChannels: false };
  const header = await sharp(input, { failOn: 'none', ...noLimits }).metadata();
  const codePoints = typeof input === 'string' ? await codePointsOf(input, header) : undefined;
  // sharp would convert from a profile before it resizes, and so on several times as many pixels.
  const isPlainRgb = !codePoints && header.space === 'srgb' && header.depth === 'uchar';
  const isPlainCmyk = header.space === 'cmyk' && header.depth === 'uchar' && !header.hasAlpha;
  const profile = isPlainRgb && header.icc && !(await isSrgbProfile(header.icc)) && header.icc;
  // Some programs save a TIFF as one strip, which libtiff's own limit of 50 MB would refuse.
  // Decoding a strip holds it twice: compressed and expanded.
  const unlimited = header.format === 'tiff' && 2 * rawBytes(header) <= limits.maxDecodeMemory;
  const load = (failOn: 'warning' | 'none', ignoreIcc: boolean): Sharp =>
    sharp(input, { failOn, unlimited, autoOrient: true, ignoreIcc, ...noLimits });
  async function draw(failOn: 'warning' | 'none', size: Size): Promise<Pixels> {
    // A JPEG this much larger is shrunk as it is decoded, which sharp does only if it converts CMYK first.
    const shrinksOnLoad = header.format === 'jpeg' && header.autoOrient.width >= 3 * size.width;
    if (isPlainCmyk && !shrinksOnLoad) return pixelsOfCmyk(load(failOn, true), size, header.icc);
    const pixels = await toPixels(load(failOn, isPlainRgb || !!codePoints), size, codePoints);
    return profile ? pixelsFrom({ ...pixels, space: 'RGB', profile }, size) : pixels;
  }

  return {
    ...header.autoOrient,
    properties: propertiesOf(header),
    isVector: false,
    memory: memoryFor(header),
    async draw(size, warn) {
      try {
        return await draw('warning', size);
      } catch (damage) {
        const pixels = await draw('none', size);
        warn(`The file is damaged, so its preview may be incomplete: ${messageOf(damage)}`);
        return pixels;
      }
    },
  };
}

/** An ICC profile comes first, except in a PNG that is HDR, where it is only a fallback. */
async function codePointsOf(
  file: string,
  { format, icc, exif, space }: Header,
): Promise<CodePoints | undefined> {
  const inExif = !icc && space === 'srgb' && exif && codePointsInExif(exif);
  if (inExif) return inExif;
  if (format === 'heif') return icc ? undefined : codePointsInHeif(file);
  const points = format === 'png' ? await codePointsInPng(file) : undefined;
  return !icc || (points && isHighDynamicRange(points)) ? points : undefined;
}

function propertiesOf({ space, hasAlpha, pages = 1, format }: Header): Metadata {
  const properties: Metadata = { colorSpace: COLOR_SPACES[space] ?? space, hasAlpha };
  if (pages > 1 && (format === 'gif' || format === 'webp')) properties.frames = pages;
  return properties;
}

function memoryFor(header: Header): number | undefined {
  const { format, width, height, channels, isProgressive, chromaSubsampling } = header;
  const pixels = width * height;
  if (format === 'gif' || format === 'webp') return pixels * 4;
  if (format === 'heif') return pixels * channels * 3;
  if (!isProgressive) return undefined;
  // A progressive JPEG keeps a two-byte coefficient for every sample until its last scan.
  if (format === 'jpeg') return pixels * channels * (chromaSubsampling === '4:2:0' ? 1 : 2);
  return rawBytes(header);
}

function rawBytes({ width, height, channels, depth }: Header): number {
  const sampleBytes = depth === 'uchar' ? 1 : depth === 'ushort' ? 2 : 4;
  return width * height * channels * sampleBytes;
}
