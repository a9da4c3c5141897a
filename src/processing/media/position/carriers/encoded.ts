import { matchesIn } from '../../embedded/bytes.ts';
import { LARGEST_PART, NotCleanError, type Carrier } from '../carrier.ts';

// Pictures written as text: in an SVG, a web page, an email, XMP, RTF, PostScript or a PDF.

interface Encoding {
  signature: RegExp;
  /** Matches what follows the last digit. */
  end: RegExp;
  /** Matches what may come between digits. Its one group is the whole match. */
  gap: RegExp;
  /** Set if the signature also occurs by chance, in a long run of digits that is searched in parts. */
  longestRun?: number;
  decode(digits: string): Buffer;
  encode(data: Buffer): string;
}

/** The new digits take the places of the old ones, so lines keep their lengths. */
function carrierOf(encoding: Encoding): Carrier {
  return {
    signature: encoding.signature,
    async inspect(search, found, signature) {
      const { bytes } = search;
      const at = found + signature.indexOf(',') + 1;
      let end = Math.min(bytes.size, at + (encoding.longestRun ?? Infinity));
      for await (const next of matchesIn({ ...bytes, size: end }, encoding.end, at)) {
        end = Math.min(end, next.at);
        break;
      }
      if (end - at > LARGEST_PART) throw NotCleanError.unreadable('a picture in it is too large');
      // Runs of digits are at the even places, and gaps at the odd ones.
      const pieces = (await bytes.read(at, end - at)).toString('latin1').split(encoding.gap);
      const before = pieces.filter((_, index) => index % 2 === 0).join('');
      const cleaned = await search.within(encoding.decode(before));
      if (!cleaned) return { patches: [], end };

      const digits = encoding.encode(cleaned);
      if (digits.length > before.length) throw NotCleanError.unremovable('in a picture inside it');
      let used = 0;
      const text = pieces.map((piece, index) =>
        index % 2 === 0 ? digits.slice(used, (used += piece.length)).padEnd(piece.length) : piece,
      );
      return { patches: [{ at, data: Buffer.from(text.join(''), 'latin1') }], end };
    },
  };
}

/** A line break or a space, as XML, a URL or JSON escapes it. */
const ESCAPED_GAP = String.raw`&#(?:x0{0,3}[9aAdD]|9|1[03]);|%(?:0[aAdD]|20)|\\[nr]`;
/** `+` and `/`, as a URL or JSON escapes them. */
const ESCAPED_DIGIT = String.raw`%2[bBfF]|\\/`;

export const base64 = carrierOf({
  // Without a data URL, the first bytes of a JPEG, a PNG, a PDF or a ZIP show where the digits start.
  signature: /;base64,|\/9j\/[4-9][A-Za-z\d+/]{7}|iVBORw0KGgo|JVBERi0[xy]|UEsDB[AB]/,
  end: new RegExp(
    String.raw`(?!${ESCAPED_GAP}|${ESCAPED_DIGIT})(?:[^A-Za-z\d+/\t\n\r #;]|(?<!&)#|(?<!&#\w{1,5});)`,
  ),
  gap: new RegExp(String.raw`([\t\n\r ]+|${ESCAPED_GAP})`),
  decode: (digits) => Buffer.from(decodeURIComponent(digits).replaceAll('\\', ''), 'base64'),
  encode: (data) => data.toString('base64').replace(/=+$/, ''),
});

export const hexadecimal = carrierOf({
  // The first bytes of a JPEG, a PNG, EXIF, a TIFF and XMP.
  signature:
    /ffd8ff[ed]|FFD8FF[ED]|89504[eE]47|4578696600|49492[aA]00|4[dD]4[dD]002[aA]|3[cC]3[fF]7870/,
  end: /[^\da-fA-F\t\n\r ]/,
  gap: /([\t\n\r ]+)/,
  longestRun: 2 ** 24,
  decode: (digits) => Buffer.from(digits, 'hex'),
  encode: (data) => data.toString('hex'),
});

/** Five digits stand for four bytes, and `z` for four zeroes. */
export const ascii85 = carrierOf({
  // The first bytes of a JPEG.
  signature: /s4IA[0-?](?=[!-uz\n\r]{60})/,
  end: /[^!-uz\t\n\r ]/,
  gap: /([\t\n\r ]+)/,
  decode(text) {
    const digits = text.replaceAll('z', '!!!!!');
    const groups = Math.ceil(digits.length / 5);
    const data = Buffer.alloc(4 * groups);
    for (let group = 0; group < groups; group++) {
      let value = 0;
      for (let at = 5 * group; at < 5 * group + 5; at++)
        value = value * 85 + (at < digits.length ? digits.charCodeAt(at) - 33 : 84);
      data.writeUInt32BE(value >>> 0, 4 * group);
    }
    return data.subarray(0, digits.length - groups);
  },
  encode(data) {
    const padded = Buffer.concat([data, Buffer.alloc(3)]);
    let text = '';
    for (let at = 0; at < data.length; at += 4) {
      const [value, length] = [padded.readUInt32BE(at), Math.min(4, data.length - at)];
      const digits = [4, 3, 2, 1, 0].map((power) => 33 + (Math.floor(value / 85 ** power) % 85));
      text +=
        value === 0 && length === 4 ? 'z' : String.fromCharCode(...digits.slice(0, length + 1));
    }
    return text;
  },
});
