import { readFileSync } from 'node:fs';
import { brotliCompressSync } from 'node:zlib';
import { afterAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { ExifToolPool } from '../../../src/processing/media/embedded/exiftool-pool.ts';
import { copyWithFields } from '../../../src/processing/media/embedded/write-metadata.ts';
import { scene } from '../../support/pictures.ts';
import { tagsIn } from '../../support/tags.ts';
import { join, u16, u32 } from './binary.ts';
import { testWithFfmpeg } from './ffmpeg.ts';
import { box, video, withPngChunk } from './placed.ts';
import { describer, stored, tagged } from './reading.ts';

const tool = new ExifToolPool({ timeout: 60_000, parallelism: 1 });
afterAll(() => tool.close());
const describeFile = describer();
const metadata = { title: 'Größe & <new>', copyright: '© New owner', creator: ['Ann', 'Bo'] };
const fields = ['title', 'description', 'copyright', 'creator'];
const former = (tags) => tags.split(' ').map((tag) => `-${tag}=Former`);
const IN_XMP = former(
  'XMP-dc:Rights XMP-dc:Rights-de XMP-dc:Title-fr XMP-tiff:Copyright XMP-tiff:Artist XMP-pdf:Author XMP-xmpRights:Owner XMP-plus:CopyrightOwnerName',
);
const IN_EXIF = former('EXIF:Copyright EXIF:Artist EXIF:ImageDescription IPTC:CopyrightNotice');
const pictureIn = (format) => scene().resize(64).toFormat(format).toBuffer();

async function replaced(bytes, type) {
  const copy = `${stored('')}-copy`;
  await copyWithFields(tool, { file: stored(bytes), type }, copy, { fields, metadata });
  const written = readFileSync(copy);
  expect(written.toString('latin1')).not.toContain('Former');
  expect((await describeFile(written)).embedded).toEqual(metadata);
  return written;
}

test.each(['jpeg', 'png', 'webp', 'gif', 'tiff', 'avif'])(
  'a %s says nothing more of its former owner',
  async (format) => {
    await replaced(tagged(await pictureIn(format), ...IN_XMP, ...IN_EXIF), `image/${format}`);
  },
);

test('nor does a Photoshop file, or the compressed box of a JPEG XL', async () => {
  const psd = join('8BPS', u16(1, 0, 0, 0, 1), u32(1, 1), u16(8, 1), u32(0, 0, 0), u16(0), [0]);
  await replaced(tagged(psd, ...IN_XMP, ...IN_EXIF), 'image/vnd.adobe.photoshop');

  const { exif } = await sharp(tagged(await pictureIn('jpeg'), ...IN_EXIF)).metadata();
  const jpegXl = join(
    box('JXL ', [13, 10, 0x87, 10]),
    box('ftyp', 'jxl \0\0\0\0jxl '),
    box('brob', 'Exif', brotliCompressSync(join(u32(0), exif.subarray(6)))),
    box('jxlc', [0xff, 0x0a, 0x08, 0x04, 0x8e, 0x81]),
  );
  expect((await replaced(jpegXl, 'image/jxl')).includes('brob')).toBe(false);
});

test("a PNG's own text gives the new values", async () => {
  const own = former('PNG:Title PNG:Copyright PNG:Copyright-fr PNG:Author PNG:Description');
  let png = tagged(await pictureIn('png'), ...own, '-PNG:Software=Kept');
  for (const name of ['exif:Copyright', 'copyright'])
    png = withPngChunk(png, 'tEXt', `${name}\0Former`);
  const names = ['PNG:Title', 'PNG:Copyright', 'PNG:Author', 'PNG:Software'];
  expect(tagsIn(await replaced(png, 'image/png'), names)).toEqual({
    Title: metadata.title,
    Copyright: metadata.copyright,
    Author: 'Ann, Bo',
    Software: 'Kept',
  });
});

testWithFfmpeg.each([
  ['mp4', 'video/mp4'],
  ['mp4 -movflags use_metadata_tags', 'video/mp4'],
  ['mov', 'video/quicktime'],
])('the own tags of a video in %s give the new values', async (format, type) => {
  const names = ['title', 'copyright', 'artist', 'description'];
  const clip = await video(
    `${names.map((name) => `-metadata ${name}=Former`).join(' ')} -f ${format}`,
  );
  expect((await describeFile(clip)).embedded).toMatchObject({
    title: 'Former',
    copyright: 'Former',
  });
  const more = former(
    'Keys:Copyright Keys:Author UserData:Copyright UserData:Copyright-fra ItemList:Title-deu',
  );
  for (const original of [clip, tagged(clip, ...more, ...IN_XMP)]) {
    expect(
      tagsIn(await replaced(original, type), ['QuickTime:Title', 'QuickTime:Copyright']),
    ).toEqual({
      Title: metadata.title,
      Copyright: metadata.copyright,
    });
  }
});
