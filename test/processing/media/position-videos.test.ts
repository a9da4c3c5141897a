import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect } from '@jest/globals';
import { copyWithFields } from '../../../src/processing/media/embedded/write-metadata.ts';
import { tagsIn } from '../../support/tags.ts';
import { join, u16, u32 } from './binary.ts';
import { testWithFfmpeg } from './ffmpeg.ts';
import {
  googleMotionPhoto,
  heifMotionPhoto,
  placed,
  placedVideo,
  samsungMotionPhoto,
  video,
} from './placed.ts';
import { stored, tagged } from './reading.ts';
import {
  copyOf,
  expectSameLook,
  jpeg,
  packetsOf,
  partOf,
  pixelsOf,
  tool,
  withoutPosition,
} from './without-position.ts';

describe('videos and motion photos', () => {
  testWithFfmpeg.each([
    ['mp4', ''],
    ['mp4', '-movflags use_metadata_tags'],
    ['mov', ''],
    ['matroska', ''],
    ['matroska', '-metadata:s:v RECORDING_LOCATION=59.9034,10.7000'],
    ['webm', '-deadline realtime'],
  ])('a video in %s %s loses its position, and keeps its frames', async (format, options) => {
    const original = await placedVideo(format, options);
    const copy = await withoutPosition(original);
    expect(packetsOf(copy)).toBe(packetsOf(original));
    expect(tagsIn(copy, ['Title', 'Warning'])).toEqual({ Title: 'Kayak' });
  });

  testWithFfmpeg(
    "a motion photo keeps its clip and its gain map, without anyone's position",
    async () => {
      const clip = await placedVideo('mp4');
      const google = await withoutPosition(googleMotionPhoto(jpeg, jpeg, clip));
      expect(await pixelsOf(await partOf(google, 'MPImage2'))).toEqual(await pixelsOf(jpeg));
      const samsung = await withoutPosition(samsungMotionPhoto(jpeg, clip));
      const heif = await withoutPosition(heifMotionPhoto(await placed('avif'), clip));
      const clips = [
        await partOf(google, 'MotionPhotoVideo'),
        await partOf(samsung, 'EmbeddedVideoFile'),
        await partOf(heif, 'MotionPhotoVideo'),
      ];
      expect(clips.map(packetsOf)).toEqual(Array(3).fill(packetsOf(clip)));
    },
  );

  async function withSubtitle(text) {
    const subtitles = stored(`1\n00:00:00,000 --> 00:00:00,300\n${text}\n`);
    const [input, output] = [stored(await video('-f mp4')), stored('')];
    const inputs = ['-v', 'error', '-y', '-i', input, '-f', 'srt', '-i', subtitles];
    execFileSync('ffmpeg', [...inputs, '-c:v', 'copy', '-c:s', 'mov_text', '-f', 'mp4', output]);
    return readFileSync(output);
  }

  /** Turns a track of subtitles into one of data, with one sample. */
  async function withTrack(format, sample) {
    const text = 'x'.repeat(sample.length - 2);
    const clip = await withSubtitle(text);
    sample.copy(clip, clip.indexOf(text) - 2);
    clip.write('meta', clip.indexOf('sbtl'));
    clip.write(format, clip.indexOf('tx3g'));
    expect(tagsIn(clip, ['ee', 'GPSLatitude'])).toHaveProperty('GPSLatitude');
    return clip;
  }

  testWithFfmpeg.each([
    '$GPRMC,120000.00,A,5959.9034,N,01042.0000,E,0.0,0.0,010130,,,A*00',
    'ISO 100, GPS (10.7000, 59.9034, 19), H 2m',
    '[iso : 100] [latitude: 59.9034] [longitude: 10.7000]',
  ])('a video loses the position in the subtitle %s', async (text) => {
    const clip = await withSubtitle(text);
    await expectSameLook(await withoutPosition(clip), clip);
  });

  testWithFfmpeg("a GoPro's track of positions is zeroed", async () => {
    const fixes = join('GPS5l\x14\0\x01', u32(599_034_000, 107_000_000, 0, 0, 0));
    const stream = join('STRM\0\x01', u16(fixes.length), fixes);
    const clip = await withTrack('gpmd', join('DEVC\0\x01', u16(stream.length), stream));
    const copy = await copyOf(clip);
    expect(tagsIn(copy, ['ee', 'GPSLatitude#'])).toEqual({ GPSLatitude: 0 });
    await expectSameLook(copy, clip);
  });

  testWithFfmpeg(
    'any other track withholds a video, and a photo drops such a clip whole',
    async () => {
      const fix = Buffer.from(Float64Array.of(59.9, 10.7, 0).buffer);
      const clip = await withTrack('camm', join([0, 0, 5, 0], fix));
      await expect(copyOf(clip)).rejects.toThrow('could not be removed');
      for (const photo of [
        googleMotionPhoto(jpeg, jpeg, clip),
        samsungMotionPhoto(jpeg, clip),
        heifMotionPhoto(await placed('avif'), clip),
      ]) {
        const copy = await withoutPosition(photo);
        expect(copy.toString('latin1')).not.toMatch(/camm|MotionPhoto|MPF\0|mpvd/);
        await expectSameLook(copy, photo);
      }
    },
  );

  testWithFfmpeg("new metadata leaves the offset of a Samsung HEIF's clip right", async () => {
    const clip = await video('-f mp4');
    const [file, copy] = [
      stored(heifMotionPhoto(await placed('avif'), clip)),
      `${stored('')}-copy`,
    ];
    const changes = { fields: ['title'], metadata: { title: 'A new title' } };
    await copyWithFields(tool, { file, type: 'image/avif' }, copy, changes);
    const { EmbeddedVideoOffsetSize } = await tool.read(copy, ['-EmbeddedVideoOffsetSize']);
    expect(EmbeddedVideoOffsetSize).toBe(`${readFileSync(copy).indexOf(clip)} ${clip.length}`);
  });

  testWithFfmpeg('new metadata leaves the index of a gain map right', async () => {
    const photo = tagged(jpeg, '-IPTC:CopyrightNotice=A former owner');
    const clip = await video('-f mp4');
    const [file, copy] = [stored(googleMotionPhoto(photo, jpeg, clip)), `${stored('')}-copy`];
    const changes = { fields: ['copyright'], metadata: { copyright: 'New' } };
    await copyWithFields(tool, { file, type: 'image/jpeg' }, copy, changes);
    const bytes = readFileSync(copy);
    expect(await partOf(bytes, 'MPImage2')).toEqual(jpeg);
    expect(await partOf(bytes, 'MotionPhotoVideo')).toEqual(clip);
    const sizes = await tool.read(copy, ['-G1', '-MPImage1:MPImageLength']);
    expect(sizes['MPImage1:MPImageLength']).toBe(bytes.length - jpeg.length - clip.length);
  });
});
