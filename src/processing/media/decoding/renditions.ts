import sharp, { type Region, type Sharp } from 'sharp';
import type { Pixels, Size } from '../decoders/decoder.ts';
import type { FocalPoint } from '../focal-point.ts';
import type { RenditionProfile } from '../rendition-profile.ts';

export interface Rendition extends Size {
  name: string;
  type: string;
  data: Buffer;
}

/** Every asset has these, and few are ever looked at. So they are encoded in two thirds of the time, for 3% more bytes. */
const QUICKLY_MADE = ['preview', 'thumbnail'];

const ENCODERS: Record<
  RenditionProfile['format'],
  (image: Sharp, profile: RenditionProfile, isQuick: boolean) => Sharp
> = {
  jpeg: (image, { quality }, isQuick) => image.jpeg({ quality, optimiseCoding: !isQuick }),
  webp: (image, { quality }, isQuick) => image.webp({ quality, effort: isQuick ? 2 : 4 }),
  avif: (image, { quality }) => image.avif({ quality, effort: 2 }),
  // Given a quality, sharp would reduce the picture to a palette.
  png: (image) => image.png(),
  tiff: (image, { dpi = 72 }) =>
    image.tiff({ compression: 'lzw', xres: dpi / 25.4, yres: dpi / 25.4 }),
};

/**
 * A rendition is made from raw pixels, so it cannot carry the original's location or other
 * metadata. `size` is that of the picture in it, without any padding.
 */
export async function makeRendition(
  name: string,
  { data: pixels, ...raw }: Pixels,
  size: Size,
  profile: RenditionProfile,
): Promise<Rendition> {
  const { format, colorSpace, dpi } = profile;
  const image = sharp(pixels, { raw, limitInputPixels: false });
  const { width, height } = shapePicture(image, raw, size, profile);
  if (colorSpace === 'cmyk') image.toColorspace('cmyk').withIccProfile('cmyk');
  if (dpi) image.withDensity(dpi);
  const data = await ENCODERS[format](image, profile, QUICKLY_MADE.includes(name)).toBuffer();
  return { name, type: `image/${format}`, width, height, data };
}

/** Crops, resizes and pads a picture whose own size is `from`. Returns the size with the padding. */
export function shapePicture(
  image: Sharp,
  from: Size,
  size: Size,
  profile: Omit<RenditionProfile, 'format'> & { format: string; kernel?: 'cubic' },
): Size {
  const { fit, format, focus, crop, kernel, colorSpace, background = 'white' } = profile;
  if (focus) image.extract(regionAround(focus, from, size));
  image.resize({
    ...size,
    kernel,
    fit: fit === 'cover' && !focus ? 'cover' : 'fill',
    position: crop === 'subject' ? 'attention' : 'centre',
  });

  const { width = size.width, height = size.height } = fit === 'contain' ? profile : {};
  const [left, top] = [(width - size.width) >> 1, (height - size.height) >> 1];
  const isOpaque = format === 'jpeg' || colorSpace === 'cmyk';
  const isFilled =
    background !== 'transparent' && (fit === 'contain' || profile.background !== undefined);
  const ground = isFilled ? background : isOpaque ? 'white' : 'transparent';
  if (ground !== 'transparent') image.flatten({ background: ground });
  if (fit === 'contain')
    image.extend({
      left,
      top,
      right: width - size.width - left,
      bottom: height - size.height - top,
      background: ground,
    });
  return { width, height };
}

/** The largest region of that shape, with the focal point as near its centre as the edges allow. */
function regionAround({ x, y }: FocalPoint, picture: Size, shape: Size): Region {
  const scale = Math.min(picture.width / shape.width, picture.height / shape.height);
  const [width = 1, height = 1] = [shape.width, shape.height].map((side) =>
    Math.max(1, Math.round(side * scale)),
  );
  const start = (share: number, whole: number, part: number): number =>
    Math.max(0, Math.min(whole - part, Math.round(share * whole - part / 2)));
  return {
    width,
    height,
    left: start(x, picture.width, width),
    top: start(y, picture.height, height),
  };
}
