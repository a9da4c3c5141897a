import { LARGEST_PART, NotCleanError, type Carrier } from '../carrier.ts';
import { inflateAt } from '../deflate.ts';

const HEADER_SIZE = 30;
const DEFLATED = 8;

/**
 * A member of a ZIP that lies inside another file, as a Word file attached to a PDF does. It is
 * searched but not changed, because the ZIP's directory repeats its checksum.
 */
export const attachedZipMember: Carrier = {
  // eslint-disable-next-line no-control-regex
  signature: /PK\x03\x04.\0..[\0\x08]\0/,
  async inspect(search, at) {
    const { bytes } = search;
    const header = await bytes.read(at, HEADER_SIZE);
    if (header.length < HEADER_SIZE) return undefined;
    const start = at + HEADER_SIZE + header.readUInt16LE(26) + header.readUInt16LE(28);
    const stored = Math.min(header.readUInt32LE(18), LARGEST_PART);
    const { data, length = 0 } =
      header.readUInt16LE(8) === DEFLATED
        ? await inflateAt(bytes, start, true)
        : { data: await bytes.read(start, stored), length: stored };
    if (await search.within(data)) throw NotCleanError.unremovable('in a file attached to it');
    return { patches: [], end: start + length };
  },
};
