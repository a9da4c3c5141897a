import type { LiveRendition } from '../../assets/release/live-renditions.ts';
import type { Size } from '../../processing/media/decoders/decoder.ts';
import {
  DEFAULT_RENDITIONS,
  type RenditionProfile,
} from '../../processing/media/rendition-profile.ts';
import type { WebFormat } from '../../processing/media/resize.ts';
import type { Config } from '../services.ts';
import type { Variant } from './variant.ts';

/** A stored file that a picture can be made from. */
export interface Source extends Size {
  sha256: string;
  bytes: number;
  type: string;
  /** Whether it is a rendition that stands in for the original. */
  isStandIn: boolean;
}

/**
 * Shrinking by this much hides what compression has lost. A rendition of lower quality than is asked for
 * needs it, and among the others it is preferred.
 */
const MARGIN = 1.5;
const LOWEST_QUALITY = 70;

/** The smallest stored file from which the picture looks as it would from the original. */
export function sourceFor(
  { renditions: profiles }: Pick<Config, 'renditions'>,
  variant: Variant,
  renditions: LiveRendition[],
): Source {
  const { asset, rendition, size } = variant;
  const { type, derived, width, height } = asset;
  if (rendition) return { ...rendition, isStandIn: false };
  const original = { ...asset, ...(width && height ? { width, height } : size), isStandIn: false };
  // Nothing records whether a rendition was given a background.
  const isOpaque = derived.hasAlpha === false || /^video\/|\/pdf$/.test(type);
  if (!width || !height || !isOpaque || variant.profile.isAnimated) return original;

  // Nor is it recorded which of a name's profiles was chosen, so each that may have been must do.
  function fits(made: LiveRendition): boolean {
    const possible = [...(profiles[made.name] ?? []), DEFAULT_RENDITIONS[made.name] ?? []]
      .flat()
      .filter(({ format }) => made.type === `image/${format}`);
    return possible.length > 0 && possible.every((its) => isGoodEnough(made, its, variant));
  }
  const fitting = renditions
    .filter((made) => hasShape(made, original) && fits(made))
    .sort((one, other) => one.width - other.width);
  const best = fitting.find((made) => made.width >= MARGIN * size.width) ?? fitting.at(-1);
  // An original that is no larger has lost nothing, and in a format for the web it costs no more.
  const isBetter = best && (best.width < width || !(type in DECODING));
  return isBetter ? { ...best, isStandIn: true } : original;
}

/** The rules may have changed since a rendition was made, so its profile alone does not tell. */
function hasShape(made: Size, { width, height }: Size): boolean {
  return Math.abs(made.width * height - made.height * width) <= Math.max(width, height);
}

function isGoodEnough(
  made: LiveRendition,
  its: RenditionProfile,
  { profile, size }: Variant,
): boolean {
  if (its.fit !== 'inside' || its.colorSpace === 'cmyk') return false;
  const isLossless = its.format === 'png' || its.format === 'tiff';
  if (!isLossless && (profile.format === 'png' || its.quality < LOWEST_QUALITY)) return false;
  const margin = isLossless || its.quality >= profile.quality ? 1 : MARGIN;
  return made.width >= margin * size.width && made.height >= margin * size.height;
}

/** Milliseconds for each megapixel, roughly. Only their ratios matter much. */
const ENCODING: Record<WebFormat, number> = { jpeg: 15, webp: 50, png: 80, gif: 200, avif: 500 };
const DECODING: Record<string, number> = { 'image/jpeg': 5, 'image/png': 15, 'image/webp': 15 };
const DECODING_OTHERS = 100;
const BYTES_A_MS = 200_000;

/** How long a picture will take to make, in milliseconds. */
export function costOf({ profile, size, frames, isStored }: Variant, source: Source): number {
  if (isStored) return 0;
  const megapixelsOf = ({ width = 0, height = 0 }: Partial<Size>): number => (width * height) / 1e6;
  const decoding = megapixelsOf(source) * (DECODING[source.type] ?? DECODING_OTHERS);
  const encoding =
    megapixelsOf(profile.fit === 'contain' ? profile : size) * ENCODING[profile.format];
  return source.bytes / BYTES_A_MS + frames * (decoding + encoding);
}
