import type { Size } from '../decoders/decoder.ts';
import { LONGEST_SIDE, type RenditionProfile } from '../rendition-profile.ts';

type Original = Size & { isVector: boolean };
type Bounds = Pick<RenditionProfile, 'width' | 'height' | 'fit'>;

/**
 * The size of a rendition. If a photo is too small for a crop, the crop keeps its aspect ratio at a
 * smaller size.
 */
export function renditionSize(original: Original, bounds: Bounds): Size {
  const wanted = scaleToFit(original, bounds);
  const scale = allowedScale(original, wanted);
  return bounds.fit === 'cover' ? scaled(boxOf(bounds), scale / wanted) : scaled(original, scale);
}

/** The smallest size of the whole picture from which all these renditions can be made. */
export function workingSize(original: Original, renditions: Bounds[]): Size {
  const wanted = Math.max(...renditions.map((bounds) => scaleToFit(original, bounds)));
  return scaled(original, allowedScale(original, wanted));
}

function boxOf({ width = LONGEST_SIDE, height = LONGEST_SIDE }: Bounds): Size {
  return { width, height };
}

function scaleToFit(original: Size, bounds: Bounds): number {
  const box = boxOf(bounds);
  const scales = [box.width / original.width, box.height / original.height];
  return bounds.fit === 'cover' ? Math.max(...scales) : Math.min(...scales);
}

/** The longest side that WebP can hold. */
const LONGEST_DRAWN = 16_383;

function allowedScale({ width, height, isVector }: Original, wanted: number): number {
  if (!isVector) return Math.min(wanted, 1);
  // A tall drawing may be longer than a square one, in no more memory.
  const byArea = LONGEST_SIDE / Math.sqrt(width * height);
  return Math.min(wanted, byArea, LONGEST_DRAWN / Math.max(width, height));
}

function scaled({ width, height }: Size, scale: number): Size {
  return {
    width: Math.max(1, Math.round(width * scale)),
    height: Math.max(1, Math.round(height * scale)),
  };
}
