import type { Pixels } from '../media/decoders/decoder.ts';
import { mean } from '../tagging/scoring/statistics.ts';
import { measureFrom } from './scale.ts';

// Marketplaces ask for pure white, so that a picture has no visible frame on a white page. They
// let a product fill the picture and touch its edges. So white must be pure, must reach the
// corners, and must make up much of the border.

/** JPEG takes pure white down by a few levels. A wall or a paper backdrop is darker than this. */
const LEAST_WHITE = 250;

/** Points are sampled at this many places along each side, and at these depths within it. */
const PLACES = 100;
const DEPTHS = [0, 0.01, 0.02];

/** The places at each end of a side that belong to the corner. */
const CORNER = 4;

/**
 * The least share of white. A floor or a table covers two corners, and a photo that was padded to
 * a square covers most of two opposite sides.
 */
const LEAST = { border: 0.5, corners: 0.65, oppositeSides: 0.35 };

const SLOPE = 25;

export function whiteBackgroundOf(pixels: Pixels): number {
  const sides = sidesOf(pixels);
  const corners = sides.flatMap((side) => [...side.slice(0, CORNER), ...side.slice(-CORNER)]);
  const lead = Math.min(
    mean(sides.flat()) - LEAST.border,
    mean(corners) - LEAST.corners,
    mean(sides.slice(0, 2).flat()) - LEAST.oppositeSides,
    mean(sides.slice(2).flat()) - LEAST.oppositeSides,
  );
  return measureFrom(SLOPE * lead);
}

/** For each place along each side, 1 if it is white at every depth, which a thin frame is not. */
function sidesOf(pixels: Pixels): number[][] {
  const sides: ((place: number, depth: number) => boolean)[] = [
    (place, depth) => isWhite(pixels, place, depth),
    (place, depth) => isWhite(pixels, place, 1 - depth),
    (place, depth) => isWhite(pixels, depth, place),
    (place, depth) => isWhite(pixels, 1 - depth, place),
  ];
  return sides.map((isWhiteAt) =>
    Array.from({ length: PLACES }, (_, place) =>
      Number(DEPTHS.every((depth) => isWhiteAt(place / (PLACES - 1), depth))),
    ),
  );
}

function isWhite({ data, width, height, channels }: Pixels, x: number, y: number): boolean {
  const at = (Math.round(y * (height - 1)) * width + Math.round(x * (width - 1))) * channels;
  const opacity = channels === 4 ? data[at + 3]! / 255 : 1;
  const darkest = Math.min(data[at]!, data[at + 1]!, data[at + 2]!);
  return 255 - (255 - darkest) * opacity >= LEAST_WHITE;
}
