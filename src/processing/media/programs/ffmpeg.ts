import path from 'node:path';
import which from 'which';
import {
  BT2020,
  DCI_P3,
  DISPLAY_P3,
  PQ,
  HLG,
  unlessSrgb,
  type CodePoints,
} from '../color/code-points.ts';
import type { DecodeLimits, Size } from '../decoders/decoder.ts';
import { sizeIn } from './read-tags.ts';
import { runProgram } from './run-program.ts';

/**
 * The formats that ffmpeg may open. It detects the format from the bytes itself, and its playlist
 * formats would open any file that they name.
 */
const SELF_CONTAINED_FORMATS = 'mov,matroska,avi,asf,flv,ogg,mpeg,mpegts,mpegvideo';

/** ffprobe's names for the code points that are not shown correctly as sRGB. */
const CODE_POINTS: Record<string, number> = {
  bt2020: BT2020,
  smpte431: DCI_P3,
  smpte432: DISPLAY_P3,
  smpte2084: PQ,
  'arib-std-b67': HLG,
};

const STREAM_ENTRIES = 'color_primaries,color_transfer,width,height,display_aspect_ratio';

/** A codec keeps several earlier frames to predict from. */
export const BYTES_PER_PIXEL = 32;

/**
 * Asks ffprobe. MPEG program streams, Ogg and fragmented MP4 have no duration in their headers, and
 * the colour space and the pixels' shape may be named only inside the video stream.
 */
export async function probe(
  file: string,
  limits: DecodeLimits,
): Promise<{ duration: number; codePoints?: CodePoints; stored?: Size; shape?: Size }> {
  const ffprobe = await which('ffprobe', { nothrow: true });
  if (!ffprobe) return { duration: 0 };
  const { stdout } = await runProgram(ffprobe, [
    ...['-select_streams', 'V:0', '-print_format', 'default=noprint_wrappers=1'],
    ...['-show_entries', `format=duration:stream=${STREAM_ENTRIES}`],
    ...inputArguments(file, limits),
  ]);
  const valueOf = (name: string): string =>
    new RegExp(`^${name}=(\\S*)`, 'm').exec(stdout.toString())?.[1] ?? '';
  const primaries = CODE_POINTS[valueOf('color_primaries')] ?? 0;
  const transfer = CODE_POINTS[valueOf('color_transfer')] ?? 0;
  return {
    duration: Number(valueOf('duration')),
    codePoints: unlessSrgb({ primaries, transfer }),
    stored: sizeIn(valueOf('width'), valueOf('height')),
    shape: sizeIn(...valueOf('display_aspect_ratio').split(':')),
  };
}

export function inputArguments(file: string, limits: DecodeLimits): string[] {
  // The frames may be larger than the container claims.
  const maxPixels = Math.min(
    limits.maxMegapixels * 1e6,
    limits.maxDecodeMemory / BYTES_PER_PIXEL,
    2 ** 31 - 1,
  );
  return [
    ...['-loglevel', 'error', '-threads', '1', '-max_pixels', String(Math.floor(maxPixels))],
    ...['-protocol_whitelist', 'file', '-format_whitelist', SELF_CONTAINED_FORMATS],
    ...['-i', `file:${path.resolve(file)}`],
  ];
}
