import { crc32 } from 'node:zlib';
import { patched, type Patch } from '../../embedded/bytes.ts';
import { LARGEST_PART, type Carrier } from '../carrier.ts';

/** ISO 6709, as in `+48.8582+002.2945+035.000/`. */
const COORDINATES = String.raw`[+-]\d{1,6}\.\d{1,20}[+-]\d{1,7}\.\d{1,20}(?:[+-][\d.]{1,20})?`;
const LARGEST_BOX = 4096;

/** A box that holds a position in an MP4 or QuickTime file becomes free space. */
export const quickTimeBox: Carrier = {
  // The second form is an item of a list, whose name is a number that stands for a key.
  signature: new RegExp(String.raw`\xa9xyz|loci\0{4}|data\0\0\0\x01....${COORDINATES}`),
  async inspect({ bytes }, found, signature) {
    const at = found - (signature.startsWith('data') ? 12 : 4);
    if (at < 0) return undefined;
    const size = (await bytes.read(at, 4)).readUInt32BE();
    if (size < found - at + signature.length || size > LARGEST_BOX || at + size > bytes.size)
      return undefined;
    const data = Buffer.alloc(size - 4);
    data.write('free');
    return { patches: [{ at: at + 4, data }], end: at + size };
  },
};

const AS_TEXT = [
  // Converters copy a video's position into the tags of any other format, such as ID3.
  String.raw`[\0-\x08\x0e-\x1f=]${COORDINATES}(?:CRS\w{1,20})?/`,
  // A dashcam's NMEA sentences, and a drone's subtitles.
  String.raw`\$G[A-Z](?:RMC|GGA|GLL),[\w.,*-]{20,120}`,
  String.raw`\[(?:lat|longt?)itude ?: ?-?[\d.]{1,20}\]`,
  String.raw`(?:GPS|HOME) ?\(-?[\d.]{1,20}, ?-?[\d.]{1,20}[\w., -]{0,20}\)`,
];

/** Spaces take the place of coordinates that are written as text in a recording. */
export const coordinatesAsText: Carrier = {
  signature: new RegExp(AS_TEXT.join('|')),
  inspect(_, at, signature) {
    // The byte before a tag's value belongs to the tag.
    const kept = /^[$[A-Z]/.test(signature) ? 0 : 1;
    const data = Buffer.alloc(signature.length - kept, ' ');
    return Promise.resolve({ patches: [{ at: at + kept, data }] });
  },
};

/** A GoPro's track has a list of fixes for each second, which become zeroes. */
export const goProFixes: Carrier = {
  // eslint-disable-next-line no-control-regex
  signature: /GPS5l\x14\0.|GPS9\? \0./,
  async inspect({ bytes }, at, signature) {
    const fixes = await bytes.read(at + 8, signature.charCodeAt(5) * signature.charCodeAt(7));
    const isSet = fixes.some((byte) => byte !== 0);
    return { patches: isSet ? [{ at: at + 8, data: Buffer.alloc(fixes.length) }] : [] };
  },
};

/** A tag's name, its language if it has one, and the ID of its value. */
const LOCATION_TAG = /\x45\xa3.{1,8}?[\w.-]{0,60}(?:location|gps|itude).{0,80}?\x44\x87/gis;
const CHECKSUM = '\xbf\x84';

/** The tags and the attachments of a Matroska or WebM file, which may start with a checksum. */
export const matroskaElement: Carrier = {
  // eslint-disable-next-line no-control-regex
  signature: /\x12\x54\xc3\x67|\x19\x41\xa4\x69/,
  async inspect(search, at) {
    const { bytes } = search;
    const { size, width } = sizeAt(await bytes.read(at + 4, 8), 0);
    const start = at + 4 + width;
    const firstChild = (await bytes.read(start, 2)).toString('latin1');
    // The index at the start of the file names these IDs too.
    if (![CHECKSUM, 'ss', 'a\xa7'].includes(firstChild) || size < 6 || size > LARGEST_PART)
      return undefined;

    const content = await bytes.read(start, size);
    const tags = locationsIn(content);
    const withoutTags = patched(content, tags);
    const data = (await search.within(withoutTags)) ?? (tags.length > 0 && withoutTags);
    if (data && firstChild === CHECKSUM) data.writeUInt32LE(crc32(data.subarray(6)), 2);
    return { patches: data ? [{ at: start, data }] : [], end: start + content.length };
  },
};

/** Matroska pads text with zeroes, so a value of only zeroes is empty. */
function locationsIn(content: Buffer): Patch[] {
  return [...content.toString('latin1').matchAll(LOCATION_TAG)].flatMap((match) => {
    const { size, width } = sizeAt(content, match.index + match[0].length);
    const at = match.index + match[0].length + width;
    const value = content.subarray(at, at + Math.min(size, LARGEST_BOX));
    return /\d\.\d\d/.test(value.toString()) ? { at, data: Buffer.alloc(value.length) } : [];
  });
}

/** An element's size. The zero bits at its start say how many more bytes it takes. */
function sizeAt(data: Buffer, at: number): { size: number; width: number } {
  const first = data[at] ?? 0;
  const width = Math.clz32(first) - 23;
  const rest = [...data.subarray(at + 1, at + width)];
  return { size: rest.reduce((sum, byte) => sum * 256 + byte, first & (0xff >> width)), width };
}
