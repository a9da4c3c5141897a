import which from 'which';
import { toSrgb } from '../color/code-points.ts';
import type { Tags } from '../embedded/exiftool-pool.ts';
import { BYTES_PER_PIXEL, inputArguments, probe } from '../programs/ffmpeg.ts';
import { EXTENT_TAGS, isCutShort, readTags, sizeIn } from '../programs/read-tags.ts';
import { runProgram, type Output } from '../programs/run-program.ts';
import {
  NoPreviewError,
  swapSides,
  type DecodeLimits,
  type Pixels,
  type Size,
  type Source,
} from './decoder.ts';

const TAGS = [
  ...['ImageWidth', 'ImageHeight', 'DisplayWidth', 'DisplayHeight'],
  ...['Rotation', 'ProjectionPoseRoll', 'Duration', 'ASF:Preroll'],
];

export async function open(file: string, limits: DecodeLimits): Promise<Source> {
  const tags = await readTags(file, [...TAGS, ...EXTENT_TAGS]);
  // Windows Media counts the milliseconds that a player buffers as part of the duration.
  const stated = Number(tags.Duration) - Number(tags.Preroll ?? 0) / 1000;
  const { duration: probed, codePoints, ...sizes } = await probe(file, limits);
  const duration = validSeconds(stated) || validSeconds(probed);
  const properties = duration ? { duration } : undefined;
  const displayed = displayedSize(tags, sizes);
  if (!displayed) {
    throw new NoPreviewError('the file holds only sound, or is damaged.', properties);
  }

  return {
    ...displayed,
    properties: { ...properties },
    isVector: false,
    memory: displayed.width * displayed.height * BYTES_PER_PIXEL,
    async draw(size, warn): Promise<Pixels> {
      const ffmpeg = await which('ffmpeg', { nothrow: true });
      if (!ffmpeg) throw new NoPreviewError("a poster frame needs ffmpeg on the worker's PATH.");
      const [pixelFormat, pixelBytes] = codePoints ? ['rgb48le', 6] : ['rgb24', 3];
      const frameAt = (time: number): Promise<Output> =>
        runProgram(ffmpeg, frameArguments(time, size, pixelFormat, inputArguments(file, limits)));
      const isWhole = ({ stdout }: Output): boolean =>
        stdout.length === size.width * size.height * pixelBytes;

      // Many videos fade in from black. One that is cut short may have nothing but its start.
      let frame = await frameAt(Math.min(duration / 10, 5));
      if (!isWhole(frame)) frame = await frameAt(0);
      const complaint = frame.stderr.replace(/^\[.*?\] /, '');
      if (!isWhole(frame)) throw new Error(complaint || 'ffmpeg found no frame');
      if (isCutShort(tags)) warn('The file is damaged: it ends before the video does');
      const data = codePoints ? toSrgb(frame.stdout, 3, codePoints) : frame.stdout;
      return { ...size, channels: 3, data };
    },
  };
}

function validSeconds(seconds: number): number {
  return Number.isFinite(seconds) && seconds > 0 ? Math.round(seconds * 1000) / 1000 : 0;
}

function displayedSize(tags: Tags, probed: { stored?: Size; shape?: Size }): Size | undefined {
  const stored = sizeIn(tags.ImageWidth, tags.ImageHeight) ?? probed.stored;
  if (!stored) return undefined;
  // Without ffprobe, only some containers tell of non-square pixels: Matroska gives the display
  // aspect ratio, and MP4 the display size.
  const shape =
    probed.shape ?? sizeIn(tags.DisplayWidth ?? stored.width, tags.DisplayHeight ?? stored.height);
  const width = shape ? (stored.height * shape.width) / shape.height : stored.width;
  const size = sizeIn(width, stored.height) ?? stored;
  const degrees = Math.round(Number(tags.Rotation ?? tags.ProjectionPoseRoll));
  return Math.abs(degrees) % 180 === 90 ? swapSides(size) : size;
}

function frameArguments(
  time: number,
  { width, height }: Size,
  pixelFormat: string,
  input: string[],
): string[] {
  return [
    ...['-nostdin', '-filter_threads', '1'],
    ...(time > 0 ? ['-ss', time.toFixed(3)] : []),
    ...input,
    // The capital V skips cover art.
    ...['-map', '0:V:0', '-frames:v', '1', '-vf', `scale=${width}:${height}`],
    ...['-pix_fmt', pixelFormat, '-f', 'rawvideo', 'pipe:1'],
  ];
}
