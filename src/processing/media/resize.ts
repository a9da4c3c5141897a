import sharp, { type Sharp } from 'sharp';
import type { DecodeLimits, Decoder, Size } from './decoders/decoder.ts';
import { renditionSize, workingSize } from './decoding/geometry.ts';
import { shapePicture } from './decoding/renditions.ts';
import type { RenditionProfile } from './rendition-profile.ts';

export type WebFormat = 'jpeg' | 'webp' | 'png' | 'avif' | 'gif';

/** A picture for a web page. */
export interface WebProfile extends Omit<RenditionProfile, 'format' | 'colorSpace' | 'dpi'> {
  format: WebFormat;
  isAnimated: boolean;
}

export interface ResizeRequest extends DecodeLimits {
  file: string;
  type: string;
  profile: WebProfile;
  /** Set if the file is a plain rendition: its own size, and the size to make of it. */
  plain?: { from: Size; to: Size };
  xmp?: string;
}

/** Someone is waiting, so these give up a few percent of bytes for speed, but no more: a picture is sent many times. */
const ENCODERS: Record<WebFormat, (image: Sharp, quality: number) => Sharp> = {
  jpeg: (image, quality) => image.jpeg({ quality, optimiseCoding: false }),
  webp: (image, quality) => image.webp({ quality, effort: 2 }),
  // AVIF's scale is another: its 60 looks like the 80 of the others.
  avif: (image, quality) =>
    image.avif({ quality: Math.max(Math.ceil(quality * 0.75), 2 * quality - 100), effort: 2 }),
  png: (image) => image.png(),
  gif: (image) => image.gif({ effort: 1 }),
};

/** Makes one picture, and none of the colours and measures that `decode` also finds. */
export async function resize(decoder: Decoder, request: ResizeRequest): Promise<Buffer> {
  const { profile, xmp } = request;
  const { image, from, to } = await load(decoder, request);
  // libvips cannot look for the subject of an animation.
  const crop = profile.isAnimated ? 'center' : profile.crop;
  shapePicture(image, from, to, { ...profile, crop, kernel: 'cubic' });
  if (xmp) image.withXmp(xmp);
  return ENCODERS[profile.format](image, profile.quality).toBuffer();
}

async function load(
  decoder: Decoder,
  request: ResizeRequest,
): Promise<{ image: Sharp; from: Size; to: Size }> {
  const { file, profile, plain } = request;
  // A plain rendition is upright and in sRGB, so one pass over it is enough.
  if (plain) return { image: sharp(file), ...plain };

  const source = await decoder.open(file, request);
  try {
    const original = { ...source, ...source.drawable };
    const to = renditionSize(original, profile);
    if (profile.isAnimated)
      return { image: sharp(file, { animated: true, failOn: 'none' }), from: original, to };
    const { data, ...raw } = await source.draw(workingSize(original, [profile]), () => {});
    return { image: sharp(data, { raw, limitInputPixels: false }), from: raw, to };
  } finally {
    await source.close?.();
  }
}
