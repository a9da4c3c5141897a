import { readFile } from 'node:fs/promises';
import sharp from 'sharp';
import { glob } from 'tinyglobby';

export interface Photos {
  /** Another for each number. */
  (number: number): Buffer;
  /** Numbers that are this far apart give near-duplicates. Nearer ones give different pictures. */
  originals: number;
}

export type PhotoKind = 'camera' | 'packshots';

const PACKSHOT = { side: 2000, margin: 300 };
/** Multiples of this spread evenly between 0 and 1, however many there are. */
const GOLDEN_RATIO = 0.618;

const QUANTISATION_TABLE = 0xffdb;
/** Places in that table whose frequencies are odd, as shrinking on load drops the even ones. */
const SURVIVING_STEPS = [1, 2, 4, 6, 9, 11, 13, 15, 20, 22, 24, 26];

/** Makes at least `count` pictures that are not copies of each other, from the JPEG photos in a folder. */
export async function readPhotos(folder: string, kind: PhotoKind, count: number): Promise<Photos> {
  const files = await glob('*.{jpg,jpeg}', {
    cwd: folder,
    absolute: true,
    caseSensitiveMatch: false,
  });
  if (files.length === 0) throw new Error(`There is no JPEG photo in ${folder}.`);
  const each = Math.ceil(count / files.length);
  const made: Buffer[][] = [];
  for (const file of files.sort()) made.push(await picturesFrom(await readFile(file), kind, each));
  const originals = files.length * each;
  const photoOf = (number: number): Buffer =>
    variantOf(
      made[number % files.length]![Math.floor(number / files.length) % each]!,
      Math.floor(number / originals),
    );
  return Object.assign(photoOf, { originals });
}

/**
 * Scrolls a photo by different amounts, with what leaves at one edge coming in at the other. A camera photo keeps its
 * size, its detail and its metadata. A packshot has the picture in the middle of a white square.
 */
async function picturesFrom(photo: Buffer, kind: PhotoKind, count: number): Promise<Buffer[]> {
  const { side, margin } = PACKSHOT;
  const source = sharp(photo).toColourspace('srgb');
  if (kind === 'packshots') source.resize(side - 2 * margin, side - 2 * margin);
  const { data, info } = await source.raw().toBuffer({ resolveWithObject: true });
  const { width, height, channels } = info;

  async function scrolled(number: number): Promise<Buffer> {
    const [rows, columns] = [(height * number) / count, width * ((number * GOLDEN_RATIO) % 1)];
    const start = (Math.floor(rows) * width + Math.floor(columns)) * channels;
    const pixels = Buffer.concat([data.subarray(start), data.subarray(0, start)]);
    const picture = sharp(pixels, { raw: { width, height, channels } }).jpeg({ quality: 92 });
    if (kind === 'packshots') {
      const edges = { top: margin, bottom: margin, left: margin, right: margin };
      return picture.extend({ ...edges, background: 'white' }).toBuffer();
    }
    const encoded = await picture.toBuffer();
    const [metadataEnd, pictureStart] = [photo, encoded].map((it) => firstSegment(it, isOfPicture));
    return Buffer.concat([photo.subarray(0, metadataEnd), encoded.subarray(pictureStart)]);
  }
  const pictures = [];
  for (let number = 0; number < count; number++)
    pictures.push(number === 0 && kind === 'camera' ? photo : await scrolled(number));
  return pictures;
}

/** The segments with metadata have the higher markers, and come first. */
function isOfPicture(marker: number): boolean {
  return marker < 0xffe0;
}

function firstSegment(jpeg: Buffer, isWanted: (marker: number) => boolean): number {
  let segment = 2;
  while (!isWanted(jpeg.readUInt16BE(segment))) segment += 2 + jpeg.readUInt16BE(segment + 2);
  return segment;
}

/**
 * Adds the bits of `variant` to steps of the quantisation table. The pixels differ
 * slightly, so not even a cache by preview helps.
 */
function variantOf(photo: Buffer, variant: number): Buffer {
  const copy = Buffer.from(photo);
  // After the marker, the length and the table's number.
  const table = firstSegment(copy, (marker) => marker === QUANTISATION_TABLE) + 5;
  for (const [bit, place] of SURVIVING_STEPS.entries()) {
    copy.writeUInt8(copy.readUInt8(table + place) + ((variant >> bit) & 1), table + place);
  }
  return copy;
}
