import sharp from 'sharp';
import type { Pixels, Size } from '../decoders/decoder.ts';

/**
 * Colour has this many times fewer cells per side than brightness, because JPEG keeps less colour
 * detail.
 */
export const COLOR_SHRINK = 3;

/**
 * Reduces a picture to a square grid with one byte per cell: the brightness plane, followed by two
 * colour-difference planes.
 */
export async function cellsOf({ data, ...raw }: Pixels, side: number): Promise<Buffer> {
  const flattened = sharp(data, { raw, limitInputPixels: false }).flatten({ background: 'white' });
  const fine = shrink(raw.channels === 3 ? data : await flattened.raw().toBuffer(), raw, side);
  const coarse = shrink(fine, { width: side, height: side }, side / COLOR_SHRINK);
  const cells = new Uint8ClampedArray((fine.length + 2 * coarse.length) / 3);
  let next = 0;
  function addPlane(rgb: Float32Array, red: number, green: number, blue: number, base = 0): void {
    for (let at = 0; at < rgb.length; at += 3)
      cells[next++] = red * rgb[at]! + green * rgb[at + 1]! + blue * rgb[at + 2]! + base;
  }
  addPlane(fine, 0.299, 0.587, 0.114);
  addPlane(coarse, -0.169, -0.331, 0.5, 128);
  addPlane(coarse, 0.5, -0.419, -0.081, 128);
  return Buffer.from(cells.buffer);
}

export function largestDifferences(
  one: Buffer,
  other: Buffer,
  side: number,
): { brightness: number; color: number } {
  function largest(from: number, to: number): number {
    let most = 0;
    for (let cell = from; cell < to; cell++)
      most = Math.max(most, Math.abs(one[cell]! - other[cell]!));
    return most;
  }
  return { brightness: largest(0, side ** 2), color: largest(side ** 2, one.length) };
}

/**
 * Computes each cell's exact mean. sharp's resize would shift the cell edges, by a different amount
 * for each picture size.
 */
function shrink(rgb: Buffer | Float32Array, { width, height }: Size, side: number): Float32Array {
  return shrinkRows(shrinkRows(rgb, width, side), height, side);
}

/**
 * Shrinks each row to `cells` and transposes the result, so two calls shrink both dimensions. This
 * visits every pixel of a preview, so its loops allocate nothing.
 */
function shrinkRows(rgb: Buffer | Float32Array, width: number, cells: number): Float32Array {
  const [rows, span] = [rgb.length / 3 / width, width / cells];
  const shrunk = new Float32Array(cells * rows * 3);
  for (let row = 0; row < rows; row++) {
    for (let cell = 0; cell < cells; cell++) {
      const from = cell * span;
      const to = Math.min((cell + 1) * span, width);
      const first = (row * width + Math.floor(from)) * 3;
      const last = (row * width + Math.ceil(to) - 1) * 3;
      // The cell's first and last pixels lie partly outside it.
      const before = from - Math.floor(from);
      const after = Math.ceil(to) - to;
      let red = 0;
      let green = 0;
      let blue = 0;
      for (let at = first; at <= last; at += 3) {
        red += rgb[at]!;
        green += rgb[at + 1]!;
        blue += rgb[at + 2]!;
      }
      for (let channel = 0; channel < 3; channel++) {
        const sum = channel === 0 ? red : channel === 1 ? green : blue;
        const outside = before * rgb[first + channel]! + after * rgb[last + channel]!;
        shrunk[(cell * rows + row) * 3 + channel] = (sum - outside) / span;
      }
    }
  }
  return shrunk;
}
