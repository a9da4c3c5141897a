import type { Bytes } from '../../embedded/bytes.ts';
import { NotCleanError, type Carrier } from '../carrier.ts';
import { deflateInto, inflateAt } from '../deflate.ts';

/** The kinds of stream that can hold metadata: a JPEG, a JPEG 2000, an attachment and XMP. */
export const HOLDS_METADATA = /\/(?:DCTDecode|JPXDecode|EmbeddedFile|Type\s{0,9}\/Metadata)\b/;
/** The chains of filters that leave a signature for another carrier to find. */
const SEARCHED_AS_IT_IS = /^(Crypt|JPXDecode|((ASCII85|ASCIIHex)Decode )?DCTDecode)?$/;
const LONGEST_DICTIONARY = 2 ** 20;

/** A compressed stream of a PDF. It keeps its length, so the cross-reference table stays right. */
export const pdfStream: Carrier = {
  signature: />>\s{0,20}stream *(?:\r\n|\n|\r)/,
  async inspect(search, found, signature) {
    const dictionary = await dictionaryBefore(search.bytes, found);
    const holdsMetadata = HOLDS_METADATA.test(dictionary);
    if (/\/Subtype\s*\/Image\b/.test(dictionary) && !holdsMetadata) return undefined;
    const [, list = ''] = /\/Filter\s*(\[[^\]]*|\/\w+|\d)/.exec(dictionary) ?? [];
    const filters: string[] = list.match(/\w+/g) ?? [];
    const isCompressed = filters[0] === 'FlateDecode';
    if (holdsMetadata && !SEARCHED_AS_IT_IS.test(filters.slice(isCompressed ? 1 : 0).join(' ')))
      throw NotCleanError.unreadable(`a part of it is encoded with ${filters.join(' and ')}`);
    if (!isCompressed) return undefined;

    const at = found + signature.length;
    const { data, length } = await inflateAt(search.bytes, at);
    if (length === undefined && holdsMetadata)
      throw NotCleanError.unreadable('a compressed part of it is damaged');
    const cleaned = await search.within(data);
    if (!cleaned) return { patches: [], end: at + (length ?? 0) };
    const stream = await deflateInto(length ?? 0, cleaned);
    if (!stream) throw NotCleanError.unremovable('in a compressed part of it');
    return { patches: [{ at, data: stream }], end: at + stream.length };
  },
};

async function dictionaryBefore(bytes: Bytes, end: number): Promise<string> {
  for (let length = 512; length <= LONGEST_DICTIONARY; length *= 8) {
    const text = (await bytes.read(Math.max(0, end - length), Math.min(end, length))).toString(
      'latin1',
    );
    const start = [...text.matchAll(/\d\s+obj\b/g)].at(-1)?.index;
    if (start !== undefined) return text.slice(start);
  }
  return '';
}
