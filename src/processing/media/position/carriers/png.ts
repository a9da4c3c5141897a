import { bytesOf, type Patch } from '../../embedded/bytes.ts';
import {
  emptied,
  PNG_SIGNATURE,
  pngChunks,
  withData,
  type Chunk,
} from '../../embedded/png-chunks.ts';
import { LARGEST_PART, NotCleanError, type Carrier, type Search } from '../carrier.ts';
import { deflateInto, inflateAt } from '../deflate.ts';

/** ImageMagick writes each EXIF tag as a chunk of text, such as `exif:GPSLatitude`. */
const POSITION_KEYWORD = /(^|:)GPS|(lat|longt?)itude$/i;
const PIXELS = ['IDAT', 'fdAT'];

/** Each chunk of a PNG has a checksum, and its text may be compressed. */
export const png: Carrier = {
  signature: PNG_SIGNATURE,
  async inspect(search, start) {
    const patches: Patch[] = [];
    let end = start;
    for await (const chunk of pngChunks(search.bytes, start)) {
      end = chunk.at + 12 + chunk.size;
      const patch = PIXELS.includes(chunk.type) ? undefined : await patchFor(search, chunk);
      if (patch) patches.push(patch);
    }
    return { patches, end };
  },
};

async function patchFor(search: Search, chunk: Chunk): Promise<Patch | undefined> {
  if (chunk.size > LARGEST_PART) throw NotCleanError.unreadable('a chunk of it is too large');
  if (POSITION_KEYWORD.test(chunk.keyword ?? '')) return emptied(chunk);
  const data = await search.bytes.read(chunk.at + 8, chunk.size);
  const start = startOfCompressed(chunk, data);
  if (start === undefined) {
    const cleaned = await search.within(data);
    return cleaned && withData(chunk, cleaned);
  }

  const text = await inflateAt(bytesOf(data), start);
  if (text.length === undefined) return emptied(chunk);
  const cleaned = await search.within(text.data);
  if (!cleaned) return undefined;
  const stream = await deflateInto(chunk.size - start, cleaned);
  return stream
    ? withData(chunk, Buffer.concat([data.subarray(0, start), stream]))
    : emptied(chunk);
}

function startOfCompressed({ type, keyword = '' }: Chunk, data: Buffer): number | undefined {
  if (type === 'zTXt') return keyword.length + 2;
  if (type !== 'iTXt' || data[keyword.length + 1] !== 1) return undefined;
  // A language and a translated keyword come first.
  return data.indexOf(0, data.indexOf(0, keyword.length + 3) + 1) + 1;
}
