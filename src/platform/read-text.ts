import { readFile } from 'node:fs/promises';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { PermanentError } from './errors.ts';

const LONGEST_MARK = 3;
const LONGEST_DECLARATION = 256;

interface Decoding {
  /** For text that has no byte-order mark. A function finds it in the text's start, read as Latin-1. */
  encoding?: string | ((start: string) => string | undefined);
  remedy?: string;
}

/**
 * Reads a file that people edit, in UTF-8 or in UTF-16 with a byte-order mark. Any other encoding
 * throws a `PermanentError`. If the file cannot be opened, this throws the system's own error, with
 * its `code`.
 */
export async function readTextFile(file: string): Promise<string> {
  const bytes = await readFile(file);
  return decoderFor(bytes, file)(bytes, false);
}

/** Like `readTextFile`, but decodes a stream chunk by chunk. Error messages start with `name`. */
export async function* decodeText(
  chunks: AsyncIterable<Uint8Array>,
  name: string,
  decoding?: Decoding,
): AsyncGenerator<string> {
  const needed = typeof decoding?.encoding === 'function' ? LONGEST_DECLARATION : LONGEST_MARK;
  let start = Buffer.alloc(0);
  let decode: Decode | undefined;
  for await (const chunk of chunks) {
    if (decode) {
      yield decode(chunk, true);
      continue;
    }
    start = Buffer.concat([start, chunk]);
    if (start.length < needed) continue;
    decode = decoderFor(start, name, decoding);
    yield decode(start, true);
  }
  yield decode ? decode(new Uint8Array(), false) : decoderFor(start, name, decoding)(start, false);
}

type Decode = (bytes: Uint8Array, hasMore: boolean) => string;

function decoderFor(
  start: Buffer,
  name: string,
  { encoding: given, remedy = 'Save it as UTF-8 (in Excel, as "CSV UTF-8").' }: Decoding = {},
): Decode {
  const encoding =
    (typeof given === 'function'
      ? given(start.toString('latin1', 0, LONGEST_DECLARATION))
      : given) ?? 'UTF-8';
  const decoder = new TextDecoder(getBOMEncoding(start) ?? encoding, { fatal: true });
  const problem = `is not ${encoding} text. ${remedy}`;
  return (bytes, hasMore) => {
    let text: string;
    try {
      text = decoder.decode(bytes, { stream: hasMore });
    } catch (cause) {
      const isInLastLetter = bytes.length === 0;
      const message = `${name} ${isInLastLetter ? 'is cut short, or ' : ''}${problem}`;
      throw new PermanentError(message, { cause });
    }
    // UTF-16 without a byte-order mark decodes as valid UTF-8, with a NUL beside each letter.
    if (text.includes('\0')) throw new PermanentError(`${name} ${problem}`);
    return text;
  };
}
