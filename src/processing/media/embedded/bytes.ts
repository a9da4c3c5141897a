import { open } from 'node:fs/promises';
import { setImmediate } from 'node:timers/promises';

/** A file or a buffer, read a piece at a time. */
export interface Bytes {
  size: number;
  /** Gives fewer bytes than were asked for at the end, and none beyond it. */
  read(at: number, length: number): Promise<Buffer>;
}

/** Bytes to write over as many others, so that every offset in the file stays right. */
export interface Patch {
  at: number;
  data: Buffer;
}

const SMALLEST_WINDOW = 2 ** 14;
const LARGEST_WINDOW = 2 ** 20;
const LONGEST_MATCH = 2 ** 11;

export function bytesOf(data: Buffer): Bytes {
  return {
    size: data.length,
    read: (at, length) => Promise.resolve(data.subarray(at, at + length)),
  };
}

export async function withBytesOf<Result>(
  file: string,
  use: (bytes: Bytes) => Promise<Result>,
): Promise<Result> {
  const handle = await open(file);
  try {
    const { size } = await handle.stat();
    return await use({
      size,
      async read(at, length) {
        const data = Buffer.alloc(Math.max(0, Math.min(length, size - at)));
        if (data.length > 0) await handle.read(data, 0, data.length, at);
        return data;
      },
    });
  } finally {
    await handle.close();
  }
}

/** Each match of a pattern, in which a character stands for a byte. A match may be 2 KB long. */
export async function* matchesIn(
  bytes: Bytes,
  pattern: RegExp,
  from = 0,
): AsyncGenerator<{ at: number; match: RegExpExecArray }> {
  const search = new RegExp(pattern, 'gs');
  for (let start = from, window = SMALLEST_WINDOW; start < bytes.size;) {
    const text = (await bytes.read(start, window + LONGEST_MATCH)).toString('latin1');
    let searched = window;
    for (const match of text.matchAll(search)) {
      if (match.index >= window) break;
      searched = Math.max(window, match.index + match[0].length);
      yield { at: start + match.index, match };
    }
    start += searched;
    window = Math.min(2 * window, LARGEST_WINDOW);
    // Reading a buffer never waits, and a large one must not hold up heartbeats.
    await setImmediate();
  }
}

export async function* chunksOf(
  bytes: Bytes,
  from: number,
  to = bytes.size,
): AsyncGenerator<Buffer> {
  for (let at = from, window = SMALLEST_WINDOW; at < to;) {
    yield await bytes.read(at, Math.min(window, to - at));
    at += window;
    window = Math.min(2 * window, LARGEST_WINDOW);
  }
}

export function patched(data: Buffer, patches: Patch[]): Buffer {
  const copy = Buffer.from(data);
  for (const patch of patches) patch.data.copy(copy, patch.at);
  return copy;
}

export async function applyPatches(file: string, patches: Patch[]): Promise<void> {
  const handle = await open(file, 'r+');
  try {
    for (const { at, data } of patches) await handle.write(data, 0, data.length, at);
  } finally {
    await handle.close();
  }
}
