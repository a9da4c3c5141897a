import { applyPatches, withBytesOf, type Bytes } from './bytes.ts';

const LIST_OF_PICTURES = 0xb002;
const [APP2, START_OF_SCAN] = [0xffe2, 0xffda];

/**
 * A JPEG's MPF index gives the size of the main picture, and the offsets of those after it, such as
 * an HDR gain map. ExifTool leaves it as it was when it changes the size of the metadata.
 */
export async function mendPictureIndex(original: string, copy: string): Promise<void> {
  const before = await withBytesOf(original, findIndex);
  const after = before && (await withBytesOf(copy, findIndex));
  if (!before || !after) return;

  const { at, data } = after;
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  const isLittleEndian = data.toString('latin1', 0, 2) === 'II';
  const long = (offset: number): number => view.getUint32(offset, isLittleEndian);
  const add = (offset: number, more: number): void =>
    view.setUint32(offset, long(offset) + more, isLittleEndian);
  const growth = after.pixelsAt - before.pixelsAt;
  for (let entry = long(4) + 2; entry + 12 <= data.length; entry += 12) {
    if (view.getUint16(entry, isLittleEndian) !== LIST_OF_PICTURES) continue;
    const end = Math.min(long(entry + 8) + long(entry + 4), data.length);
    for (let picture = long(entry + 8); picture + 16 <= end; picture += 16) {
      // Offsets count from the index, and the main picture's is always 0.
      if (long(picture + 8) === 0) add(picture + 4, growth);
      else add(picture + 8, growth - (at - before.at));
    }
    return applyPatches(copy, [{ at, data }]);
  }
}

async function findIndex(
  bytes: Bytes,
): Promise<{ at: number; data: Buffer; pixelsAt: number } | undefined> {
  if ((await bytes.read(0, 2)).toString('hex') !== 'ffd8') return undefined;
  let index: { at: number; data: Buffer } | undefined;
  for (let at = 2; at + 8 <= bytes.size;) {
    const header = await bytes.read(at, 8);
    const [marker, length] = [header.readUInt16BE(0), header.readUInt16BE(2)];
    if (header[0] !== 0xff) return undefined;
    if (marker === START_OF_SCAN) return index && { ...index, pixelsAt: at };
    if (marker === APP2 && header.toString('latin1', 4) === 'MPF\0' && length > 14)
      index = { at: at + 8, data: await bytes.read(at + 8, length - 6) };
    at += marker === 0xffff ? 1 : 2 + length;
  }
  return undefined;
}
