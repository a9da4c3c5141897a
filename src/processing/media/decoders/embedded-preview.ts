import sharp from 'sharp';
import type { Tags } from '../embedded/exiftool-pool.ts';
import { binaryOf } from '../programs/read-tags.ts';
import {
  NoPreviewError,
  swapSides,
  type DecodeLimits,
  type Pixels,
  type Size,
  type Source,
} from './decoder.ts';
import { pixelsOf } from './pixels.ts';
import { open as openRaster } from './raster.ts';

/** The part of a `Source` that a preview within the file provides. */
type Drawing = Pick<Source, 'drawable' | 'memory' | 'draw'>;

interface Preview extends Size {
  orientation: number;
  open: (limits: DecodeLimits) => Promise<Source>;
}

/** A preview with no longer side than this is a thumbnail, if the picture is far larger. */
const LARGEST_THUMBNAIL = 512;

/** Degrees clockwise for each EXIF orientation, after mirroring if it is one of `MIRRORED`. */
const DEGREES: Record<number, number> = { 3: 180, 4: 180, 5: 270, 6: 90, 7: 90, 8: 270 };
const MIRRORED = [2, 4, 5, 7];

export function isSideways(orientation: number): boolean {
  return orientation >= 5 && orientation <= 8;
}

export function previewsIn(tags: Tags): Buffer[] {
  return Object.values(tags).flatMap((value) => binaryOf(value) ?? []);
}

export function onlyThumbnail(remedy: string): string {
  return `The preview is only the small thumbnail in the file. ${remedy}`;
}

/** Draws the largest of a file's previews. `picture` is the whole picture, as it is stored. */
export async function drawingFromPreview(
  previews: Buffer[],
  picture: Size & { orientation: number },
  limits: DecodeLimits,
  remedy: string,
): Promise<Drawing> {
  const preview = await largestOf(previews);
  if (!preview) {
    const absent = new NoPreviewError(`the file holds none that can be read. ${remedy}`);
    return { draw: () => Promise.reject(absent) };
  }

  const source = await preview.open(limits);
  const isPortrait = ({ width, height }: Size): boolean => height > width;
  // A camera stores its preview in the sensor's orientation, but an editor may have rotated it.
  const isUpright =
    preview.orientation > 1 ||
    (isSideways(picture.orientation) && isPortrait(preview) !== isPortrait(picture));
  const orientation = isUpright ? 1 : picture.orientation;
  const turn = (size: Size): Size => (isSideways(orientation) ? swapSides(size) : size);
  const longestOf = ({ width, height }: Size): number => Math.max(width, height);
  const isThumbnail = longestOf(preview) <= Math.min(LARGEST_THUMBNAIL, longestOf(picture) / 2);

  return {
    drawable: turn({ width: source.width, height: source.height }),
    memory: source.memory,
    async draw(size, warn): Promise<Pixels> {
      const { data, ...raw } = await source.draw(turn(size), warn);
      if (isThumbnail) warn(onlyThumbnail(remedy));
      const image = sharp(data, { raw, limitInputPixels: false })
        .flop(MIRRORED.includes(orientation))
        .rotate(DEGREES[orientation] ?? 0);
      return pixelsOf(image, size);
    },
  };
}

async function largestOf(files: Buffer[]): Promise<Preview | undefined> {
  const previews: Preview[] = [];
  for (const data of files) {
    // Skip unreadable previews: some are really sensor data, and some are in a truncated file.
    const preview = await previewOf(data).catch(() => undefined);
    if (preview) previews.push(preview);
  }
  return previews.sort((a, b) => b.width * b.height - a.width * a.height)[0];
}

async function previewOf(data: Buffer): Promise<Preview | undefined> {
  if (data.toString('hex', 0, 2) === 'ff0a' || data.toString('latin1', 4, 8) === 'JXL ') {
    const source = await (await import('./jpeg-xl.ts')).open(data);
    const { width, height } = source;
    return { width, height, orientation: 1, open: () => Promise.resolve(source) };
  }
  const header = await sharp(data, { failOn: 'none', limitInputPixels: false }).metadata();
  if (!['jpeg', 'tiff', 'png'].includes(header.format)) return undefined;
  const { width, height, orientation = 1 } = header;
  return { width, height, orientation, open: (limits) => openRaster(data, limits) };
}
