import { stat } from 'node:fs/promises';
import which from 'which';
import { z } from 'zod';
import { isHighDynamicRange } from './color/code-points.ts';
import type { DecodeLimits, Size } from './decoders/decoder.ts';
import { inputArguments, probe } from './programs/ffmpeg.ts';
import { runProgram } from './programs/run-program.ts';

export const videoConfigSchema = z
  .strictObject({
    transcode: z.boolean().default(true).describe('Whether videos get the rendition `video`'),
    resolution: z
      .int()
      .min(144)
      .max(2160)
      .default(720)
      .describe('The most pixels on its shorter side'),
  })
  .prefault({});

const TONE_MAPPING =
  'zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=mobius:desat=0,zscale=t=bt709:m=bt709:r=tv';

/** H.264 needs sides of even length. A video is never enlarged. */
export function webVideoSize({ width, height }: Size, resolution: number): Size {
  const scale = Math.min(1, resolution / Math.min(width, height));
  const even = (side: number): number => Math.max(2, 2 * Math.floor((side * scale) / 2 + 1e-6));
  return { width: even(width), height: even(height) };
}

/**
 * Writes an MP4 that any browser plays, with none of the original's metadata. Returns why it could
 * not, if it could not.
 */
export async function makeWebVideo(
  { file, output, size }: { file: string; output: string; size: Size },
  limits: DecodeLimits,
  signal: AbortSignal,
): Promise<string | undefined> {
  const ffmpeg = await which('ffmpeg', { nothrow: true });
  if (!ffmpeg) return "it needs ffmpeg on the worker's PATH";
  const { codePoints } = await probe(file, limits);
  const isHdr = codePoints !== undefined && isHighDynamicRange(codePoints);
  const filters = [
    `scale=${size.width}:${size.height}`,
    'setsar=1',
    ...(isHdr ? [TONE_MAPPING] : []),
    'format=yuv420p',
  ];
  const { stdout, stderr } = await runProgram(
    ffmpeg,
    [
      ...[
        '-nostdin',
        '-progress',
        'pipe:1',
        '-stats_period',
        '600',
        ...inputArguments(file, limits),
      ],
      ...['-map', '0:V:0', '-map', '0:a:0?', '-map_metadata', '-1', '-map_chapters', '-1'],
      ...['-vf', filters.join(), '-c:v', 'libx264', '-preset', 'veryfast', '-crf', '23'],
      ...['-c:a', 'aac', '-ac', '2', '-movflags', '+faststart', '-f', 'mp4', `file:${output}`],
    ],
    { signal, isBackground: true },
  );
  // A full disk is no fault of the file, so the step is tried again.
  if (/No space left/.test(stderr)) throw new Error('The disk is full.');
  const isWhole =
    /frame=[1-9][^]*progress=end/.test(stdout.toString()) && (await stat(output)).size > 0;
  const [complaint = ''] = stderr
    .replaceAll(file, 'the file')
    .replace(/^\[.*?\] /, '')
    .split('\n');
  return isWhole ? undefined : `ffmpeg could not convert it (${complaint || 'it stopped'})`;
}
