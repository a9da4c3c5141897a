import sharp from 'sharp';
import { messageOf, PermanentError } from '../../platform/errors.ts';

const LONGEST_SIDE = 768;

/** Rekognition refuses anything smaller. */
const SHORTEST_SIDE = 80;

/**
 * Makes the only thing that an outside service sees of an asset: a re-encoded JPEG with no
 * metadata.
 */
export async function smallJpeg(preview: Buffer): Promise<Buffer> {
  try {
    const { width, height } = (await sharp(preview).metadata()).autoOrient;
    const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
    const side = (length: number): number => Math.max(SHORTEST_SIDE, Math.round(length * scale));
    return await sharp(preview)
      .autoOrient()
      .flatten({ background: 'white' })
      .resize(side(width), side(height), { fit: 'contain', background: 'white' })
      .jpeg({ quality: 80 })
      .toBuffer();
  } catch (cause) {
    throw new PermanentError(`The picture to tag cannot be decoded: ${messageOf(cause)}`, {
      cause,
    });
  }
}

/** A picture that any working service accepts. */
export function blankJpeg(): Promise<Buffer> {
  const size = { width: SHORTEST_SIDE, height: SHORTEST_SIDE };
  return sharp({ create: { ...size, channels: 3, background: 'grey' } })
    .jpeg()
    .toBuffer();
}
