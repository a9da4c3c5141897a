import sharp, { type Sharp } from 'sharp';
import { asTiff, type Samples } from '../color/as-tiff.ts';
import { toSrgb, type CodePoints } from '../color/code-points.ts';
import type { Pixels, Size } from './decoder.ts';

/**
 * Resizes a picture and converts it to sRGB, from its ICC profile or else from `codePoints`.
 * Resizing first lets JPEG, WebP and SVG be decoded straight to about this size.
 */
export async function pixelsOf(image: Sharp, size: Size, codePoints?: CodePoints): Promise<Pixels> {
  const { data, info } = await image
    .resize(size.width, size.height, { fit: 'fill' })
    .toColorspace(codePoints ? 'rgb16' : 'srgb')
    .raw({ depth: codePoints ? 'ushort' : 'uchar' })
    .toBuffer({ resolveWithObject: true });
  const { width, height, channels } = info as typeof info & Pick<Pixels, 'channels'>;
  return { width, height, channels, data: codePoints ? toSrgb(data, channels, codePoints) : data };
}

/** The same, for pixels that were decoded without sharp. */
export function pixelsFrom(samples: Samples, size: Size): Promise<Pixels> {
  return pixelsOf(sharp(asTiff(samples), { unlimited: true, limitInputPixels: false }), size);
}

/** Resizes plain CMYK as it is, and converts the result. `image` has to be loaded without its profile. */
export async function pixelsOfCmyk(image: Sharp, size: Size, profile?: Buffer): Promise<Pixels> {
  const data = await image
    .pipelineColorspace('cmyk')
    .resize(size.width, size.height, { fit: 'fill' })
    .toColorspace('cmyk')
    .raw()
    .toBuffer();
  return pixelsFrom({ ...size, space: 'CMYK', channels: 4, data, profile }, size);
}
