import color from '@img/colour';
import { z } from 'zod';
import type { FocalPoint } from './focal-point.ts';

/** The longest side that a rendition may have. This limits the memory needed to draw one. */
export const LONGEST_SIDE = 8192;

/** A rendition's name goes into URLs and file names. */
export const renditionNameSchema = z.string().regex(/^[a-z0-9][a-z0-9-]{0,31}$/);

const side = z.int().min(1).max(LONGEST_SIDE);

export const renditionProfileSchema = z
  .strictObject({
    width: side
      .optional()
      .describe('The greatest width in pixels, up to 8192. Give a width, a height or both'),
    height: side.optional().describe('The greatest height in pixels, up to 8192'),
    fit: z
      .enum(['inside', 'contain', 'cover'])
      .default('inside')
      .describe(
        '`inside` shows the whole picture. `contain` also pads it to exactly `width` × ' +
          '`height`, and `cover` crops it to that shape',
      ),
    crop: z
      .enum(['center', 'subject'])
      .optional()
      .describe(
        'What `cover` keeps if the asset has no focal point, by default the `center`. ' +
          '`subject` looks for skin, colour and detail',
      ),
    background: z
      .string()
      .refine(isColor, 'expected a colour, such as white, "#f5f5f5" or transparent')
      .optional()
      .describe(
        'The colour of the padding, and behind transparency: any CSS colour, or ' +
          '`transparent`. By default it is white',
      ),
    format: z
      .enum(['jpeg', 'webp', 'png', 'avif', 'tiff'])
      .default('jpeg')
      .describe('The file format'),
    colorSpace: z
      .enum(['srgb', 'cmyk'])
      .optional()
      .describe(
        'By default it is `srgb`. `cmyk`, for JPEG and TIFF, converts through sRGB to a ' +
          'general press profile, which it embeds',
      ),
    dpi: z
      .int()
      .min(1)
      .max(9600)
      .optional()
      .describe('The resolution that a JPEG, PNG or TIFF states'),
    quality: z
      .int()
      .min(1)
      .max(100)
      .default(80)
      .describe('From 1 to 100. PNG and TIFF are lossless and ignore it'),
  })
  .refine(
    ({ width, height }) => width !== undefined || height !== undefined,
    'expected a width, a height or both',
  )
  .refine(
    ({ fit, width, height }) => fit === 'inside' || (width !== undefined && height !== undefined),
    'fit: cover and fit: contain make a shape, so they need both a width and a height',
  )
  .refine(({ fit, crop }) => !crop || fit === 'cover', '`crop` goes with fit: cover')
  .refine(
    ({ format, colorSpace }) => colorSpace !== 'cmyk' || ['jpeg', 'tiff'].includes(format),
    'CMYK needs the format jpeg or tiff',
  )
  .refine(
    ({ format, dpi }) => !dpi || ['jpeg', 'png', 'tiff'].includes(format),
    '`dpi` needs the format jpeg, png or tiff',
  );

/** Such as `#FFFFFFFF`, with its opacity. Throws if the text is no colour. */
export function hexOfColor(text: string): string {
  // The package's types put under `default` what it exports directly.
  return (color as unknown as typeof color.default)(text).hexa();
}

export function isColor(text: string): boolean {
  try {
    hexOfColor(text);
    return true;
  } catch {
    return false;
  }
}

export type RenditionProfile = z.output<typeof renditionProfileSchema> & { focus?: FocalPoint };

export const DEFAULT_RENDITIONS: Record<string, RenditionProfile> = {
  preview: { width: 1280, height: 1280, fit: 'inside', format: 'jpeg', quality: 80 },
  thumbnail: { width: 320, height: 320, fit: 'inside', format: 'webp', quality: 80 },
};
