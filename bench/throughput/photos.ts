import { readFile } from 'node:fs/promises';
import { glob } from 'tinyglobby';

export interface Photos {
  /** Another for each number. */
  (number: number): Buffer;
  /** Numbers that are this far apart give variants of one photo. */
  originals: number;
}

const QUANTISATION_TABLE = 0xffdb;
/** Places in that table whose frequencies are odd, as shrinking on load drops the even ones. */
const SURVIVING_STEPS = [1, 2, 4, 6, 9, 11, 13, 15, 20, 22, 24, 26];

export async function readPhotos(folder: string): Promise<Photos> {
  const files = await glob('*.{jpg,jpeg}', {
    cwd: folder,
    absolute: true,
    caseSensitiveMatch: false,
  });
  if (files.length === 0) throw new Error(`There is no JPEG photo in ${folder}.`);
  const photos = await Promise.all(files.sort().map((file) => readFile(file)));
  const photoOf = (number: number): Buffer =>
    variantOf(photos[number % photos.length] as Buffer, Math.floor(number / photos.length));
  return Object.assign(photoOf, { originals: photos.length });
}

/**
 * Adds the bits of `variant` to steps of the quantisation table. The pixels differ
 * slightly, so not even a cache by preview helps, and the file is otherwise as the camera wrote it.
 */
function variantOf(photo: Buffer, variant: number): Buffer {
  const copy = Buffer.from(photo);
  let segment = 2;
  while (copy.readUInt16BE(segment) !== QUANTISATION_TABLE) {
    segment += 2 + copy.readUInt16BE(segment + 2);
  }
  // After the marker, the length and the table's number.
  const table = segment + 5;
  for (const [bit, place] of SURVIVING_STEPS.entries()) {
    copy.writeUInt8(copy.readUInt8(table + place) + ((variant >> bit) & 1), table + place);
  }
  return copy;
}
