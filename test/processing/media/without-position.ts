import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { afterAll, expect } from '@jest/globals';
import sharp from 'sharp';
import { detectType } from '../../../src/processing/media/detect-type.ts';
import { ExifToolPool } from '../../../src/processing/media/embedded/exiftool-pool.ts';
import { copyWithoutPosition } from '../../../src/processing/media/position/remove-position.ts';
import { placed, showsLatitude } from './placed.ts';
import { describer, stored } from './reading.ts';

export const tool = new ExifToolPool({ timeout: 60_000, parallelism: 1 });
afterAll(() => tool.close());
export const describeFile = describer();
export const pixelsOf = (bytes) => sharp(bytes).raw().toBuffer();
export const jpeg = await placed();
export const exifOf = async (bytes) => (await sharp(bytes).metadata()).exif.subarray(6);
export const XMP = `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
  exif:GPSLatitude="59,54N" dc:rights="Studio"/></rdf:RDF></x:xmpmeta>`;

/** The copy that leaves in the file's place, or undefined if it leaves as it is. */
export async function copyOf(bytes, name = 'file') {
  const [file, copy] = [stored(bytes), stored('')];
  const { type } = await detectType(file, name);
  const isChanged = await copyWithoutPosition(tool, { file, type }, copy);
  expect(readFileSync(file).equals(Buffer.from(bytes))).toBe(true);
  return isChanged ? readFileSync(copy) : undefined;
}

/** Also checks the copy's bytes and all of its tags, so that it does not rely on the search alone. */
export async function withoutPosition(bytes, name) {
  const copy = await copyOf(bytes, name);
  expect(copy).toBeDefined();
  expect(showsLatitude(copy)).toBe(false);
  const left = Object.keys(await tool.read(stored(copy), ['-ee', '-G1', '-all']));
  expect(left.filter((tag) => /latitude|longt?itude|coordinates|gpsposition/i.test(tag))).toEqual(
    [],
  );
  return copy;
}

export async function expectSameLook(copy, original) {
  const [before, after] = [await describeFile(original), await describeFile(copy)];
  expect(after.warnings).toEqual(before.warnings);
  expect(after.renditions[0].data.equals(before.renditions[0].data)).toBe(true);
}

export async function partOf(bytes, tag) {
  const tags = await tool.read(stored(bytes), ['-b', `-${tag}`]);
  return tags[tag] && Buffer.from(tags[tag].slice('base64:'.length), 'base64');
}

/** The hash of each packet of a video, and whatever ffmpeg finds wrong, checksums included. */
export function packetsOf(bytes) {
  const input = ['-v', 'error', '-err_detect', 'crccheck+explode', '-i', stored(bytes)];
  return String(execFileSync('ffmpeg', [...input, '-c', 'copy', '-f', 'framecrc', '-']));
}
