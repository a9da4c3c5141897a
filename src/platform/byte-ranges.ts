import { open } from 'node:fs/promises';
import { PermanentError, whyUnreadable } from './errors.ts';

/** Bytes that can be read from any position, by several readers at once. */
export interface ByteRanges {
  bytes: number;
  /** `end` is exclusive. */
  read(start: number, end: number): AsyncIterable<Uint8Array>;
  close(): Promise<void>;
}

const CHUNK_BYTES = 256 * 1024;

export async function rangesOfFile(file: string): Promise<ByteRanges> {
  const handle = await open(file).catch((error: unknown) => {
    throw new PermanentError(`The file '${file}' ${whyUnreadable(error)}.`);
  });
  return {
    bytes: (await handle.stat()).size,
    async *read(start, end): AsyncGenerator<Uint8Array> {
      for (let position = start; position < end;) {
        const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - position));
        const { bytesRead } = await handle.read({ buffer, position });
        if (bytesRead === 0) return;
        position += bytesRead;
        yield buffer.subarray(0, bytesRead);
      }
    },
    close: () => handle.close(),
  };
}
