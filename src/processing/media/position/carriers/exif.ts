import type { Bytes, Patch } from '../../embedded/bytes.ts';
import type { Carrier } from '../carrier.ts';

const GPS_DIRECTORY = 0x8825;
/** The tags that lead to further directories: SubIFDs and the EXIF directory. */
const SUBDIRECTORIES = [0x014a, 0x8769];
/** Latitude and longitude, of the camera and of its subject. */
const COORDINATES = [0x02, 0x04, 0x14, 0x16];
/** The size of one value, by the number of its type. */
const TYPE_SIZES = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8];
const RATIONALS = [5, 10];
const MOST_ENTRIES = 1000;
const LONGEST_VALUE = 1024;

interface Entry {
  tag: number;
  type: number;
  size: number;
  /** The value if it fits in the entry, and otherwise its offset. */
  field: Buffer;
  raw: Buffer;
}

interface Directory {
  offset: number;
  size: number;
  entries: Entry[];
  next: Buffer;
}

/** EXIF is a TIFF structure, in every format. Olympus and Panasonic RAW files vary its header. */
export const exif: Carrier = {
  signature: /II(?:[*+U]\0|R[OS])|MM(?:\0[*+]|OR)/,
  async inspect({ bytes }, at, signature) {
    const tiff = new Tiff(bytes, at, await endOfSegment(bytes, at), signature);
    const patches: Patch[] = [];
    // A set visits what is added to it meanwhile, and each offset only once.
    const offsets = new Set([await tiff.firstOffset()]);
    for (const offset of offsets) {
      const directory = await tiff.directoryAt(offset);
      if (!directory) continue;
      offsets.add(tiff.number(directory.next));
      for (const entry of directory.entries) {
        if (SUBDIRECTORIES.includes(entry.tag))
          for (const each of await tiff.offsetsIn(entry)) offsets.add(each);
        if (entry.tag === GPS_DIRECTORY) patches.push(...(await removal(tiff, directory, entry)));
      }
    }
    return { patches };
  },
};

/** In a JPEG, a wrong offset must not lead out of the EXIF segment and into the picture. */
async function endOfSegment(bytes: Bytes, at: number): Promise<number> {
  const header = await bytes.read(Math.max(0, at - 10), 10);
  if (at < 10 || !/^\xff\xe1..Exif\0\0$/s.test(header.toString('latin1'))) return bytes.size;
  const end = at - 8 + header.readUInt16BE(2);
  const isContinued = /^\xff\xe1..Exif\0\0/s.test((await bytes.read(end, 10)).toString('latin1'));
  return isContinued ? bytes.size : end;
}

/** Zeroes the GPS directory and its values, and takes its entry out of the parent. */
async function removal(tiff: Tiff, parent: Directory, pointer: Entry): Promise<Patch[]> {
  const [offset = 0] = await tiff.offsetsIn(pointer);
  const gps = await tiff.directoryAt(offset);
  if (!gps) return [];
  const zeroes = [tiff.patch(gps.offset, Buffer.alloc(gps.size))];
  let hasPosition = false;
  for (const entry of gps.entries) {
    const value = await tiff.valueOf(entry);
    if (COORDINATES.includes(entry.tag)) hasPosition ||= isSet(entry, value);
    if (value.length > entry.field.length)
      zeroes.push(tiff.patch(tiff.number(entry.field), Buffer.alloc(value.length)));
  }
  if (!hasPosition) return [];
  return [...zeroes, tiff.without(parent, pointer)];
}

/** A camera without a fix writes 0/1 or 0/0. */
function isSet({ type }: Entry, value: Buffer): boolean {
  return value.some((byte, at) => byte !== 0 && (!RATIONALS.includes(type) || at % 8 < 4));
}

/** Reads TIFF and BigTIFF, in either byte order. Offsets count from the header. */
class Tiff {
  readonly #bytes: Bytes;
  readonly #start: number;
  readonly #length: number;
  readonly #isLittleEndian: boolean;
  readonly #offsetSize: number;
  readonly #countSize: number;

  constructor(bytes: Bytes, start: number, end: number, signature: string) {
    this.#bytes = bytes;
    this.#start = start;
    this.#length = Math.min(end, bytes.size) - start;
    this.#isLittleEndian = signature.startsWith('II');
    [this.#offsetSize, this.#countSize] = signature.includes('+') ? [8, 8] : [4, 2];
  }

  number(field: Buffer): number {
    const digits = this.#isLittleEndian ? [...field].reverse() : [...field];
    return digits.reduce((sum, digit) => sum * 256 + digit, 0);
  }

  async firstOffset(): Promise<number> {
    return this.number(await this.#read(this.#offsetSize, this.#offsetSize));
  }

  async directoryAt(offset: number): Promise<Directory | undefined> {
    const count = this.number(await this.#read(offset, this.#countSize));
    if (offset < 8 || count === 0 || count > MOST_ENTRIES) return undefined;
    const entrySize = 4 + 2 * this.#offsetSize;
    const table = await this.#read(offset + this.#countSize, count * entrySize);
    if (table.length === 0) return undefined;
    const entries = Array.from({ length: count }, (_, index) =>
      this.#entryOf(table.subarray(index * entrySize, (index + 1) * entrySize)),
    );
    // Chance bytes that look like a header are followed by entries of no known type.
    if (!entries[0] || !TYPE_SIZES[entries[0].type]) return undefined;
    const size = this.#countSize + table.length;
    return { offset, size, entries, next: await this.#read(offset + size, this.#offsetSize) };
  }

  async valueOf({ size, field }: Entry): Promise<Buffer> {
    if (size <= field.length) return field.subarray(0, size);
    const offset = this.number(field);
    return size > LONGEST_VALUE || offset < 8 ? Buffer.alloc(0) : this.#read(offset, size);
  }

  async offsetsIn(entry: Entry): Promise<number[]> {
    const [value, size] = [await this.valueOf(entry), TYPE_SIZES[entry.type] === 8 ? 8 : 4];
    return Array.from({ length: value.length / size }, (_, index) =>
      this.number(value.subarray(index * size, (index + 1) * size)),
    );
  }

  without({ offset, entries, next }: Directory, removed: Entry): Patch {
    const kept = entries.filter((entry) => entry !== removed).map(({ raw }) => raw);
    const count = Buffer.alloc(this.#countSize);
    count.writeUInt16LE(kept.length);
    if (!this.#isLittleEndian) count.reverse();
    const spare = Buffer.alloc(removed.raw.length);
    return this.patch(offset, Buffer.concat([count, ...kept, next, spare]));
  }

  patch(offset: number, data: Buffer): Patch {
    return { at: this.#start + offset, data };
  }

  #entryOf(raw: Buffer): Entry {
    const type = this.number(raw.subarray(2, 4));
    const count = this.number(raw.subarray(4, -this.#offsetSize));
    const size = count * (TYPE_SIZES[type] ?? 0);
    const field = raw.subarray(-this.#offsetSize);
    return { tag: this.number(raw.subarray(0, 2)), type, size, field, raw };
  }

  /** Gives all of the bytes or none. */
  async #read(offset: number, length: number): Promise<Buffer> {
    if (offset + length > this.#length) return Buffer.alloc(0);
    return this.#bytes.read(this.#start + offset, length);
  }
}
