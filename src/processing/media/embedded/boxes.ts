import type { Bytes } from './bytes.ts';

/** MP4, QuickTime, HEIF and JPEG XL files are each a series of boxes. */
export interface Box {
  type: string;
  at: number;
  /** Where the header ends. */
  content: number;
  end: number;
  isCutShort: boolean;
}

/** The boxes that follow each other from here, up to the first bytes that are no box. */
export async function* boxesOf(bytes: Bytes, start = 0): AsyncGenerator<Box> {
  for (let at = start; at + 8 <= bytes.size;) {
    const header = await bytes.read(at, 16);
    const [stated, type] = [header.readUInt32BE(), header.toString('latin1', 4, 8)];
    // A size of 1 says that a longer size follows, and 0 that the box runs to the end.
    const isLong = stated === 1 && header.length === 16;
    const size = isLong ? Number(header.readBigUInt64BE(8)) : stated || bytes.size - at;
    const [content, end] = [at + (isLong ? 16 : 8), Math.min(at + size, bytes.size)];
    if (end < content || !/^[ -~\xa9]{4}$/.test(type)) return;
    yield { type, at, content, end, isCutShort: end < at + size };
    at = end;
  }
}
