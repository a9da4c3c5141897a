import sharp from 'sharp';
import { cellsOf, COLOR_SHRINK, largestDifferences } from './cells.ts';

const MOST_CELLS = 168;

/** With fewer pixels per cell, the comparison would mostly measure resizing artefacts. */
const PIXELS_A_CELL = 5;

const TOLERANCE = { brightness: 24, color: 12 };

/**
 * Gives a function that compares a picture with others in more detail, once their fingerprints match. It can detect a
 * different price on a banner. The picture itself is decoded only once for all the others of one size.
 */
export function comparerOf(own: Buffer): (other: Buffer) => Promise<boolean> {
  const ownCells = new Map<string, Promise<Buffer>>();
  return async (other) => {
    const [size, otherSize] = await Promise.all([sharp(own).metadata(), sharp(other).metadata()]);
    const meanSide = Math.sqrt(
      Math.min(size.width * size.height, otherSize.width * otherSize.height),
    );
    const side =
      Math.ceil(Math.min(meanSide / PIXELS_A_CELL, MOST_CELLS) / COLOR_SHRINK) * COLOR_SHRINK;
    const isSameSize = size.width === otherSize.width && size.height === otherSize.height;
    const key = `${side} ${isSameSize}`;
    const mine = ownCells.get(key) ?? cellsOfPreview(own, side, isSameSize);
    ownCells.set(key, mine);

    const cells = await Promise.all([mine, cellsOfPreview(other, side, isSameSize)]);
    const { brightness, color } = largestDifferences(...cells, side);
    return brightness <= TOLERANCE.brightness && color <= TOLERANCE.color;
  };
}

async function cellsOfPreview(preview: Buffer, side: number, isSameSize: boolean): Promise<Buffer> {
  const opaque = sharp(preview).flatten({ background: 'white' }).toColourspace('srgb');
  // sharp shrinks several times faster, but it shifts the cells by an amount that depends on the
  // picture's size. That does no harm if the sizes are equal, as they are for most copies.
  if (isSameSize) opaque.resize(side, side, { fit: 'fill' });
  const { data, info } = await opaque.raw().toBuffer({ resolveWithObject: true });
  return cellsOf({ data, width: info.width, height: info.height, channels: 3 }, side);
}
