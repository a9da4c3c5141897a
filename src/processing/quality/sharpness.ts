import sharp from 'sharp';
import type { Pixels } from '../media/decoders/decoder.ts';
import { measureFrom } from './scale.ts';

// Blur limits how steep any edge can be, whereas a plain or blurred background only makes steep
// edges fewer. So a picture is as sharp as its steepest edges. Shake blurs one direction only, so
// lines are read in several directions, and the worst direction counts.

/** A larger picture is judged as a screen shows it, even if a large rendition needed more pixels. */
const VIEWING_SIZE = 1280;

const DIRECTIONS = [
  ...[0, 0.5, -0.5, 1].map((slope) => ({ slope, isUpright: false })),
  ...[0, 0.5, -0.5, -1].map((slope) => ({ slope, isUpright: true })),
];

/** About this many pixels are read in each direction, whatever the picture's size. */
const SAMPLES = 32_000;

/** An edge's contrast is taken over this many pixels on each side. */
const REACH = 6;

/** Added to every contrast, so that JPEG's faint block edges do not count as steep. */
const FAINT = 12;

/** Noise is measured in stretches of this length, and the calmest share of them is noise alone. */
const NOISE = { stretch: 16, calmShare: 0.1, peak: 3.3, least: 2 };

/** A thin line that stands out by this much is no grain. */
const BOLD_LINE = 64;

/** The steepest edges count, but no fewer than a speck of dust would give. */
const STEEPEST = { share: 0.05, fewest: 5 };

/** The steepness that means an even chance, and the log odds for each doubling of it. */
const EVEN = 0.3;
const SLOPE = 5;

export async function sharpnessOf(original: Pixels): Promise<number> {
  const pixels = await atViewingSize(original);
  const scans = DIRECTIONS.map((direction) => linesOf(pixels, direction));
  const noise = noiseIn(scans[0]!);
  const steepness = Math.min(...scans.map((lines) => steepnessOf(lines, noise)));
  return measureFrom(SLOPE * Math.log2(steepness / EVEN));
}

async function atViewingSize(pixels: Pixels): Promise<Pixels> {
  const { data, ...raw } = pixels;
  if (Math.max(raw.width, raw.height) <= VIEWING_SIZE) return pixels;
  const resized = await sharp(data, { raw, limitInputPixels: false })
    .resize(VIEWING_SIZE, VIEWING_SIZE, { fit: 'inside' })
    .raw()
    .toBuffer({ resolveWithObject: true });
  return { ...raw, width: resized.info.width, height: resized.info.height, data: resized.data };
}

/** The brightness along evenly spaced, parallel lines. */
function linesOf(
  { data, width, height, channels }: Pixels,
  { slope, isUpright }: (typeof DIRECTIONS)[number],
): Uint8Array[] {
  const [length, breadth] = isUpright ? [height, width] : [width, height];
  const [along, across] = isUpright ? [width * channels, channels] : [channels, width * channels];
  const spacing = Math.ceil((width * height) / SAMPLES);
  const drift = Math.ceil(Math.abs(slope) * length);
  const halvesPerStep = (2 * slope) | 0;
  const lines: Uint8Array[] = [];
  const [earliest, latest] = slope > 0 ? [-drift, breadth] : [0, breadth + drift];
  for (let start = earliest; start < latest; start += spacing) {
    const ends = slope ? [-start / slope, (breadth - 1 - start) / slope] : [0, length];
    const from = Math.max(0, Math.ceil(Math.min(...ends))) | 0;
    const to = Math.min(length - 1, Math.max(...ends)) | 0;
    const line = new Uint8Array(Math.max(0, to - from + 1));
    for (let step = from; step <= to; step++) {
      const halves = 2 * start + halvesPerStep * step;
      const at = step * along + (halves >> 1) * across;
      const luma = lumaAt(data, at, channels);
      // A line may pass between two pixels.
      line[step - from] = halves & 1 ? (luma + lumaAt(data, at + across, channels)) >> 1 : luma;
    }
    lines.push(line);
  }
  return lines;
}

function lumaAt(data: Buffer, at: number, channels: number): number {
  const luma = (77 * data[at]! + 150 * data[at + 1]! + 29 * data[at + 2]!) >> 8;
  return channels === 3 ? luma : 255 - (((255 - luma) * data[at + 3]!) >> 8);
}

/** How large a step between two pixels noise alone can make. */
function noiseIn(lines: Uint8Array[]): number {
  const means: number[] = [];
  for (const line of lines) {
    for (let from = 0; from + NOISE.stretch < line.length; from += NOISE.stretch) {
      let sum = 0;
      for (let at = from; at < from + NOISE.stretch; at++)
        sum += Math.abs(line[at + 1]! - line[at]!);
      means.push(sum / NOISE.stretch);
    }
  }
  const calm = Float32Array.from(means).sort()[Math.floor(means.length * NOISE.calmShare)] ?? 0;
  return NOISE.least + NOISE.peak * calm;
}

/** The share of its contrast that one of the steepest edges crosses from one pixel to the next. */
function steepnessOf(lines: Uint8Array[], noise: number): number {
  const edges: number[] = [];
  for (const line of lines) {
    for (let at = REACH; at < line.length - REACH; at++) {
      const step = Math.abs(line[at]! - line[at - 1]!);
      if (step <= 2 * noise) continue;
      if (step < Math.abs(line[at + 1]! - line[at]!)) continue;
      if (step <= Math.abs(line[at - 1]! - line[at - 2]!)) continue;
      let darkest = 255;
      let brightest = 0;
      let rise = 0;
      for (let near = at - REACH; near < at + REACH; near++) {
        darkest = Math.min(darkest, line[near]!);
        brightest = Math.max(brightest, line[near]!);
        rise += near < at ? -line[near]! : line[near]!;
      }
      // Grain goes up and down again, whereas an edge has two different sides.
      if (step < BOLD_LINE && Math.abs(rise) / REACH < step / 2) continue;
      edges.push((step - noise) / (brightest - darkest + FAINT));
    }
  }
  // The soft edges of a background, however many, must not outvote a small subject.
  const candidates = edges.filter((steepness) => steepness > EVEN / 2).length;
  const rank = Math.max(STEEPEST.fewest, Math.round(candidates * STEEPEST.share));
  return Float32Array.from(edges).sort().at(-rank) ?? 0;
}
