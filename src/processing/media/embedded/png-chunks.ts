import { crc32 } from 'node:zlib';
import type { Bytes, Patch } from './bytes.ts';

// eslint-disable-next-line no-control-regex
export const PNG_SIGNATURE = /\x89PNG\r\n\x1a\n/;

export interface Chunk {
  at: number;
  type: string;
  /** The length of its data, which starts eight bytes in. */
  size: number;
  /** The name of a chunk of text. */
  keyword: string | undefined;
}

/** The whole chunks of the PNG that starts here, up to the first that is damaged. */
export async function* pngChunks(bytes: Bytes, start = 0): AsyncGenerator<Chunk> {
  for (let at = start + 8; at + 12 <= bytes.size;) {
    const head = await bytes.read(at, 88);
    const [size, type] = [head.readUInt32BE(), head.toString('latin1', 4, 8)];
    if (!/^[a-z]{4}$/i.test(type) || at + 12 + size > bytes.size) return;
    const isText = ['tEXt', 'zTXt', 'iTXt'].includes(type);
    const keyword = isText ? head.toString('latin1', 8, 8 + size).split('\0')[0] : undefined;
    yield { at, type, size, keyword };
    at += 12 + size;
  }
}

export function withData({ at, type }: Chunk, data: Buffer): Patch {
  const chunk = Buffer.concat([Buffer.from(type), data, Buffer.alloc(4)]);
  chunk.writeUInt32BE(crc32(chunk.subarray(0, -4)), chunk.length - 4);
  return { at: at + 4, data: chunk };
}

/** Turns a chunk into zeroes, under a private type that readers skip. */
export function emptied(chunk: Chunk): Patch {
  return withData({ ...chunk, type: 'frEe' }, Buffer.alloc(chunk.size));
}
