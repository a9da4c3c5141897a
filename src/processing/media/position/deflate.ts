import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { constants, createInflate, createInflateRaw, deflate } from 'node:zlib';
import { codeOf } from '../../../platform/errors.ts';
import { chunksOf, type Bytes } from '../embedded/bytes.ts';
import { LARGEST_PART, NotCleanError } from './carrier.ts';

export interface Inflated {
  /** As much as could be inflated. */
  data: Buffer;
  /** How many compressed bytes there were. Undefined if they are damaged. */
  length: number | undefined;
}

/** Inflates the stream that starts here. A stream marks its own end. */
export async function inflateAt(bytes: Bytes, at: number, isRaw = false): Promise<Inflated> {
  const inflater = isRaw ? createInflateRaw() : createInflate();
  const chunks: Buffer[] = [];
  let size = 0;
  // Feeding it fails once the stream has ended, and reading from it reports every other failure.
  const feeding = pipeline(chunksOf(bytes, at), inflater).catch(() => {});
  try {
    for await (const chunk of inflater as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((size += chunk.length) > LARGEST_PART)
        throw NotCleanError.unreadable('a compressed part of it is too large');
    }
    return { data: Buffer.concat(chunks), length: inflater.bytesWritten };
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    return { data: Buffer.concat(chunks), length: undefined };
  } finally {
    inflater.destroy();
    await feeding;
  }
}

/**
 * Compresses data into exactly so many bytes, if it fits. Readers stop at the end of the stream, and
 * ignore the line breaks after it.
 */
export async function deflateInto(length: number, data: Buffer): Promise<Buffer | undefined> {
  for (const strategy of [constants.Z_DEFAULT_STRATEGY, constants.Z_FILTERED]) {
    for (const memLevel of [9, 8, 7, 6]) {
      const stream = await promisify(deflate)(data, { level: 9, memLevel, strategy });
      if (stream.length <= length)
        return Buffer.concat([stream, Buffer.alloc(length - stream.length, '\n')]);
    }
  }
  return undefined;
}
