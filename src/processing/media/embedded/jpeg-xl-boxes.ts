import { writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { brotliDecompress } from 'node:zlib';
import { boxesOf, type Box } from './boxes.ts';
import { chunksOf, withBytesOf, type Bytes } from './bytes.ts';
import { UnreadableMetadataError } from './exiftool-pool.ts';

/** For all of a file's metadata together. */
const MOST_BYTES = 2 ** 26;

/**
 * JPEG XL encoders compress metadata with Brotli, which ExifTool cannot read without a Perl module
 * that few machines have. This writes `copy` with plain boxes, and returns the file to read: `file`
 * itself if it is no JPEG XL, or has nothing compressed.
 */
export function withPlainBoxes(file: string, copy: string): Promise<string> {
  return withBytesOf(file, async (bytes) => {
    if ((await bytes.read(4, 4)).toString() !== 'JXL ') return file;
    const compressed: Box[] = [];
    for await (const box of boxesOf(bytes)) if (box.type === 'brob') compressed.push(box);
    if (compressed.length === 0) return file;
    await writeFile(copy, expanded(bytes, compressed));
    return copy;
  });
}

async function* expanded(bytes: Bytes, compressed: Box[]): AsyncGenerator<Buffer> {
  let [copied, room] = [0, MOST_BYTES];
  for (const { at, content, end } of compressed) {
    yield* chunksOf(bytes, copied, at);
    const packed = await bytes.read(content, Math.min(end - content, MOST_BYTES));
    const data = await promisify(brotliDecompress)(packed.subarray(4), {
      maxOutputLength: room,
    }).catch((cause: unknown) => {
      throw new UnreadableMetadataError('a compressed box is damaged or too large', { cause });
    });
    const size = Buffer.alloc(4);
    size.writeUInt32BE(8 + data.length);
    yield Buffer.concat([size, packed.subarray(0, 4), data]);
    [copied, room] = [end, room - data.length];
  }
  yield* chunksOf(bytes, copied);
}
