import { boxesOf, type Box } from './boxes.ts';
import { applyPatches, withBytesOf, type Bytes, type Patch } from './bytes.ts';

/** The clip's offset from the start of the file follows this. */
const POINTER = 'MotionPhoto_Datampv2';
const LARGEST_SEARCHED = 2 ** 24;

/**
 * A Samsung motion photo in HEIC has its clip in one box, and the clip's offset in another. ExifTool
 * leaves that offset as it was when it moves or deletes the clip.
 */
export async function mendClipOffset(copy: string): Promise<void> {
  const patch = await withBytesOf(copy, correctionOf);
  if (patch) await applyPatches(copy, [patch]);
}

async function correctionOf(bytes: Bytes): Promise<Patch | undefined> {
  if ((await bytes.read(4, 4)).toString() !== 'ftyp') return undefined;
  const boxes = new Map<string, Box>();
  for await (const box of boxesOf(bytes)) boxes.set(box.type, box);
  const [own, clip] = [boxes.get('sefd'), boxes.get('mpvd')];
  if (!own) return undefined;
  const content = await bytes.read(own.content, Math.min(own.end - own.content, LARGEST_SEARCHED));
  const pointer = content.indexOf(POINTER);
  if (pointer < 0) return undefined;
  if (!clip) {
    const header = await bytes.read(own.at, own.content - own.at);
    header.write('free', 4);
    return { at: own.at, data: Buffer.concat([header, Buffer.alloc(content.length)]) };
  }
  const data = Buffer.alloc(4);
  data.writeUInt32BE(clip.content);
  return { at: own.content + pointer + POINTER.length, data };
}
