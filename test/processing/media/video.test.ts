import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@jest/globals';
import which from 'which';
import { open } from '../../../src/processing/media/decoders/video.ts';
import { DEFAULT_RENDITIONS } from '../../../src/processing/media/rendition-profile.ts';
import { quarters, quartersOf } from '../../support/pictures.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { until } from '../../support/until.ts';
import { encoded, testWithFfmpeg as test } from './ffmpeg.ts';
import { describer, stored, tagged } from './reading.ts';
import { ended, startWorker } from './workers.ts';

const describe = describer();
const still = await quarters(96, 64).png().toBuffer();
const video = (options = '-f mp4') => encoded(still, `-t 2 -pix_fmt yuv420p ${options}`);
const asMp4 = { type: 'video/mp4', renditions: DEFAULT_RENDITIONS };

/** A folder to serve as PATH, with Perl in it, and a shell script as ffmpeg if one is given. */
function programs(ffmpeg) {
  const folder = scratchFolder();
  symlinkSync(which.sync('perl'), path.join(folder, 'perl'));
  if (ffmpeg) writeFileSync(path.join(folder, 'ffmpeg'), `#!/bin/sh\n${ffmpeg}`, { mode: 0o755 });
  return folder;
}

test.each([
  ['-f mov', 96],
  ['-f webm -c:v libvpx', 96],
  ['-f asf', 96],
  ['-f mp4 -movflags frag_keyframe+empty_moov', 96],
  ['-f mp4 -vf setsar=2', 192],
  ['-f matroska -vf setsar=2', 192],
  ['-f mov -vf setsar=2', 192],
  ['-f avi -vf setsar=1/2', 48],
])('%s gets its duration, size and a poster', async (options, width) => {
  const result = await describe(video(options));
  expect(result).toMatchObject({ width, height: 64, properties: { duration: 2 }, warnings: [] });
  expect(await quartersOf(result.renditions[0].data)).toBe('red green blue yellow');
});

test('a camcorder stream, whose container says nothing of its pixels, is shown as wide as it was shot', async () => {
  const { width, renditions } = await describe(video('-f mpegts -c:v libx264 -vf setsar=4/3'));
  expect([width, renditions[0].width, renditions[0].height]).toEqual([128, 128, 64]);
});

test('a video shot upright is shown upright', async () => {
  const result = await describe(tagged(video(), '-Rotation=90'));
  expect(result).toMatchObject({ width: 64, height: 96 });
  expect(await quartersOf(result.renditions[0].data)).toBe('blue red yellow green');
});

test('the poster is not the black that a video fades in from', async () => {
  const { renditions } = await describe(video('-f mp4 -vf fade=in:0:2'));
  expect(await quartersOf(renditions[0].data)).toBe('red green blue yellow');
});

test('a video that lost its index gets a warning', async () => {
  expect(await describe(video().subarray(0, 500))).toMatchObject({
    renditions: [],
    warnings: [expect.stringContaining('damaged')],
  });
});

test('a video cut short gets a poster and a warning', async () => {
  expect(await describe(video('-f mp4 -movflags faststart').subarray(0, -20))).toMatchObject({
    renditions: [{}, {}],
    warnings: [expect.stringContaining('damaged')],
  });
});

test('without ffmpeg there is a note, and still a duration and size', async () => {
  const worker = startWorker({ env: { PATH: programs() } });
  expect(await worker.describe(stored(video()), asMp4)).toMatchObject({
    width: 96,
    properties: { duration: 2 },
    renditions: [],
    warnings: [expect.stringContaining('needs ffmpeg')],
  });
});

test('ffmpeg does not open a file that a playlist names', async () => {
  const file = stored(video());
  const source = await open(file, { maxMegapixels: 1, maxDecodeMemory: 1e9 });
  // Stands for a file that is a video to ExifTool, and a playlist to ffmpeg.
  writeFileSync(file, `ffconcat version 1.0\nfile ${path.basename(stored(video()))}\n`);
  await expect(source.draw(source, () => {})).rejects.toThrow('not on whitelist');
});

test('an ffmpeg that hangs dies with its worker', async () => {
  const pidFile = stored('');
  const PATH = programs(`echo $$ > '${pidFile}'; exec perl -e 'sleep 100'`);
  const worker = startWorker({ env: { PATH } });
  const result = worker.describe(stored(video()), asMp4);
  const pid = await until('ffmpeg to start', () => Number(readFileSync(pidFile, 'utf8')));
  process.kill(worker.pid, 'SIGKILL');
  await ended(pid);
  expect(await result).toEqual({ thrown: 'The worker died.' });
});
