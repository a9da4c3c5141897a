import { hash } from 'node:crypto';
import type { LiveRendition } from '../../assets/release/live-renditions.ts';
import type { Metadata } from '../../platform/metadata.ts';
import type { Size } from '../../processing/media/decoders/decoder.ts';
import { renditionSize } from '../../processing/media/decoding/geometry.ts';
import { rightsIn } from '../../processing/media/embedded/write-metadata.ts';
import { withFocalPoint } from '../../processing/media/focal-point.ts';
import { MEDIA_RECIPE } from '../../processing/media/media-reader.ts';
import { hexOfColor } from '../../processing/media/rendition-profile.ts';
import type { WebFormat, WebProfile } from '../../processing/media/resize.ts';
import type { Deliverable } from './live-assets.ts';
import { asCssColor, type PictureParameters } from './parameters.ts';

/** The most that `dpr` makes of a side that was asked for. */
const LONGEST_ASKED_SIDE = 4096;
/** A side that was not asked for follows from the picture's shape, as far as WebP and memory allow. */
const LONGEST_FREE_SIDE = 16_383;
const MOST_PIXELS = 32e6;

/** An animation with more frames, or more pixels in all its frames, is delivered as its first frame. */
const MOST_FRAMES = 500;
const MOST_ANIMATED_PIXELS = 100e6;

/** A larger AVIF takes too long to make for a request that may never come. */
const MOST_UNASKED_AVIF_PIXELS = 8e6;

const VECTORS = ['image/svg+xml', 'application/pdf'];
const GRAPHICS = ['image/png', 'image/gif', 'image/svg+xml', 'image/webp'];

/** One picture of an asset. Requests that would get the same picture have the same key. */
export interface Variant {
  key: string;
  asset: Deliverable;
  /** The rendition that was asked for in place of the original. */
  rendition?: LiveRendition;
  /** Set if that rendition is sent as it is stored. */
  isStored: boolean;
  profile: WebProfile;
  /** That of the picture, without any padding. */
  size: Size;
  frames: number;
  rights: Metadata;
}

export interface Wish {
  asset: Deliverable;
  rendition?: LiveRendition;
  parameters: PictureParameters;
  /** The request's `Accept` header. */
  accept: string;
  /** The bound for a request that gives no size. */
  largest: number;
}

/** The picture to answer with, and the AVIF to prefer to it once that has been made. */
export function variantsFor(wish: Wish): { plain: Variant; better?: Variant } {
  const { format } = wish.parameters;
  if (format !== 'auto') return { plain: variantIn(format, wish) };
  const stored = storedFormatOf(wish);
  if (stored) return { plain: variantIn(stored, wish, true) };
  const isAnimated = framesOf(wish) > 1;
  const fallback = isAnimated ? 'gif' : GRAPHICS.includes(wish.asset.type) ? 'png' : 'jpeg';
  const plain = variantIn(accepts(wish, 'webp') ? 'webp' : fallback, wish);
  const { width = 0, height = 0 } = plain.profile.fit === 'contain' ? plain.profile : plain.size;
  return accepts(wish, 'avif') && !isAnimated && width * height <= MOST_UNASKED_AVIF_PIXELS
    ? { plain, better: variantIn('avif', wish) }
    : { plain };
}

const ACCEPTED = {
  webp: /image\/webp(?!\s*;\s*q=0(\.0*)?\s*(,|$))/i,
  avif: /image\/avif(?!\s*;\s*q=0(\.0*)?\s*(,|$))/i,
};

function accepts({ accept }: Wish, format: keyof typeof ACCEPTED): boolean {
  return ACCEPTED[format].test(accept);
}

/** A rendition that is asked for with nothing else keeps its bytes, if a page can show them. */
function storedFormatOf({ rendition, parameters, largest }: Wish): WebFormat | undefined {
  if (!rendition || Math.max(rendition.width, rendition.height) > largest) return undefined;
  const { width, height, fit, background, quality } = parameters;
  if (width ?? height ?? fit ?? background ?? quality) return undefined;
  return /^image\/(jpeg|webp|png|avif|gif)$/.exec(rendition.type)?.[1] as WebFormat | undefined;
}

function framesOf(wish: Wish): number {
  const { derived, width, height } = wish.asset;
  const frames = wish.rendition ? 1 : Number(derived.frames ?? 1);
  if (frames === 1 || !width || !height) return 1;
  // Padding can make each frame far larger than it is in the original.
  const padded = wish.parameters.fit === 'contain' ? boundsOf(wish, { width, height }) : undefined;
  const pixels = frames * Math.max(width * height, padded ? padded.width * padded.height : 0);
  return frames <= MOST_FRAMES && pixels <= MOST_ANIMATED_PIXELS ? frames : 1;
}

function variantIn(format: WebFormat, wish: Wish, isStored = false): Variant {
  const { asset, rendition, parameters, largest } = wish;
  const { fit = 'inside', crop = 'center', quality = 80 } = parameters;
  const source = rendition ?? asset;
  const original = {
    // An office document has no size, though its thumbnail has.
    width: source.width ?? largest,
    height: source.height ?? largest,
    isVector: VECTORS.includes(source.type),
  };
  const bounds = boundsOf(wish, original);
  const frames = format === 'webp' || format === 'gif' ? framesOf(wish) : 1;
  const showsGround = fit === 'contain' || rendition || asset.derived.hasAlpha !== false;
  const background =
    showsGround && parameters.background ? groundOf(parameters.background) : undefined;
  const shape = {
    fit,
    crop,
    // White is what a JPEG and padding have anyway.
    background:
      background === WHITE && (format === 'jpeg' || fit === 'contain') ? undefined : background,
    format,
    quality: format === 'png' || format === 'gif' ? 100 : Math.max(5, 5 * Math.round(quality / 5)),
    isAnimated: frames > 1,
  };
  const shaped = rendition ? shape : withFocalPoint(shape, asset.metadata);
  const profile = { ...shaped, ...bounds };
  const size = renditionSize(original, profile);
  const rights = rightsIn(asset.metadata);
  const box = fit === 'contain' || source.width === null ? bounds : size;
  // Reprocessing may mend the renditions that an earlier picture was made from, and so the preview.
  const ingredients = [MEDIA_RECIPE, source.sha256, asset.preview, isStored, shaped, box, rights];
  const key = `${asset.assetId}/${hash('sha256', JSON.stringify(ingredients)).slice(0, 32)}`;
  return { key, asset, rendition, isStored, profile, size, frames, rights };
}

const WHITE = hexOfColor('white');

function groundOf(background: string): string {
  const hex = hexOfColor(asCssColor(background));
  return hex.endsWith('00') ? 'transparent' : hex;
}

function boundsOf({ parameters: { width, height, dpr = 1 }, largest }: Wish, shape: Size): Size {
  if (!width && !height) return { width: largest, height: largest };
  const most = LONGEST_ASKED_SIDE / Math.max(width ?? 0, height ?? 0);
  const scale = Math.min(Math.ceil(2 * dpr) / 2, most);
  const side = (asked: number | undefined, ratio: number): number =>
    Math.round(asked ? asked * scale : Math.min(LONGEST_FREE_SIDE, Math.sqrt(MOST_PIXELS * ratio)));
  return {
    width: side(width, shape.width / shape.height),
    height: side(height, shape.height / shape.width),
  };
}
