import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { brotliCompressSync, deflateSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { zipSync } from 'fflate';
import { bytesOf, patched } from '../../../src/processing/media/embedded/bytes.ts';
import { NotCleanError } from '../../../src/processing/media/position/carrier.ts';
import { Allowance, searchBytes } from '../../../src/processing/media/position/search-bytes.ts';
import { officeFile } from '../../support/office.ts';
import { picture, scene } from '../../support/pictures.ts';
import { tagsIn } from '../../support/tags.ts';
import { join, u16, u32 } from './binary.ts';
import { box, IN_EXIF, ISO_6709, pdfShowing, placed, withPngChunk } from './placed.ts';
import { stored, svg, tagged } from './reading.ts';
import {
  XMP,
  copyOf,
  describeFile,
  exifOf,
  expectSameLook,
  jpeg,
  pixelsOf,
  tool,
  withoutPosition,
} from './without-position.ts';

describe('pictures', () => {
  test.each([
    ['jpeg', IN_EXIF],
    ['jpeg', [...IN_EXIF, '-ExifByteOrder=II']],
    ['png', IN_EXIF],
    ['webp', IN_EXIF],
    ['tiff', IN_EXIF],
    ['avif', IN_EXIF],
    ['jpeg', ['-XMP-exif:GPSLatitude=59.9', '-XMP-exif:GPSLongitude=10.7']],
    ['png', ['-XMP-exif:GPSLatitude=59.9']],
    ['png', ['-z', '-XMP-exif:GPSLatitude=59.9']],
    ['gif', ['-XMP-exif:GPSLatitude=59.9']],
    [
      'jpeg',
      ['-XMP-iptcExt:LocationCreatedGPSLatitude=59.9', '-XMP-iptcExt:LocationCreatedCity=Oslo'],
    ],
    ['jpeg', ['-XMP-drone-dji:GPSLongtitude=10.7']],
    ['jpeg', ['-IPTC:Sub-location=59.9034, 10.7000']],
  ])(
    'a %s with %j loses its position, and keeps its pixels and its copyright',
    async (format, tags) => {
      const bytes = await scene().resize(160).toFormat(format).toBuffer();
      const original = tagged(bytes, ...tags, '-XMP:Rights=Studio');
      const copy = await withoutPosition(original);
      expect((await pixelsOf(copy)).equals(await pixelsOf(original))).toBe(true);
      expect((await describeFile(copy)).embedded.copyright).toBe('Studio');
    },
  );

  test.each([
    ['a chunk of text', () => ['tEXt', 'exif:GPSLatitude\x0059,54N']],
    ['a compressed chunk', () => ['zTXt', 'exif:GPSLatitude\0\0', deflateSync('59/1, 54/1')]],
    [
      "ImageMagick's raw profile",
      (exif) => {
        const digits = join('Exif\0\0', exif).toString('hex').replace(/.{72}/g, '$&\n');
        const profile = `\nexif\n${exif.length + 6}\n${digits}\n`;
        return ['zTXt', 'Raw profile type exif\0\0', deflateSync(profile)];
      },
    ],
  ])('a PNG loses a position in %s', async (_, chunk) => {
    const png = tagged(await scene().resize(160).png().toBuffer(), '-PNG:Copyright=Studio');
    const copy = await withoutPosition(withPngChunk(png, ...chunk(await exifOf(jpeg))));
    await expectSameLook(copy, png);
    expect(tagsIn(copy, ['Copyright', 'Warning', 'Validate'])).toMatchObject({
      Copyright: 'Studio',
    });
  });

  test('EXIF in an unusual place is seen, also after a write', async () => {
    await withoutPosition(tagged(await picture(), '-IPTC:Sub-location=59.9034, 10.7000'));
    const exif = await exifOf(jpeg);
    const resource = join('Photoshop 3.0\x008BIM', u16(0x422, 0), u32(exif.length), exif, [0]);
    const plain = await picture();
    const photo = join([0xff, 0xd8], u16(0xffed, resource.length + 2), resource, plain.subarray(2));
    expect(await tool.read(stored(photo), ['-GPSLatitude'])).toHaveProperty('GPSLatitude');
    await withoutPosition(photo);
  });

  test('a RAW file loses the position of its preview, and no other byte moves', async () => {
    const raw = join(await scene().resize(160).tiff().toBuffer(), jpeg);
    const copy = await withoutPosition(raw, 'photo.nef');
    const start = raw.length - jpeg.length;
    expect(copy.subarray(0, start)).toEqual(raw.subarray(0, start));
    expect(await pixelsOf(copy.subarray(start))).toEqual(await pixelsOf(jpeg));
  });

  test('a JPEG with damaged EXIF leaves with what could be read of it', async () => {
    const photo = tagged(await picture(), '-XMP:Rights=Studio', '-EXIF:ISO=100');
    photo.writeUInt32BE(0xffff00, photo.indexOf(join(u16(0x8769, 4), u32(1))) + 8);
    const copy = await withoutPosition(photo);
    expect(tagsIn(copy, ['Rights', 'Warning'])).toEqual({ Rights: 'Studio' });
    expect(await pixelsOf(copy)).toEqual(await pixelsOf(photo));
  });

  test('a JPEG that is cut short loses its position too', async () => {
    await withoutPosition(jpeg.subarray(0, -200));
  });
});

describe('JPEG XL', () => {
  const jpegXl = (...boxes) =>
    join(
      box('JXL ', [13, 10, 0x87, 10]),
      box('ftyp', 'jxl \0\0\0\0jxl '),
      ...boxes,
      box('jxlc', [0xff, 0x0a, 0x08, 0x04, 0x8e, 0x81]),
    );
  const compressed = (type, data) => box('brob', type, brotliCompressSync(data));

  test('its compressed boxes are read, and lose their position', async () => {
    const exif = join(u32(0), await exifOf(jpeg));
    const original = jpegXl(compressed('Exif', exif), compressed('xml ', XMP));
    expect((await describeFile(original)).embedded).toMatchObject({
      copyright: 'Studio',
      longitude: 10.7,
    });
    const copy = await withoutPosition(original);
    expect(copy.includes('brob')).toBe(false);
    expect((await describeFile(copy)).embedded).toEqual({ copyright: 'Studio' });
  });

  test('one without a position leaves as it is, and one with a damaged box does not', async () => {
    expect(await copyOf(jpegXl(compressed('xml ', XMP.replace('59,54N', ''))))).toBeUndefined();
    await expect(copyOf(jpegXl(box('brob', 'Exif', 'damaged')))).rejects.toThrow('not be checked');
  });
});

test('a file with no position leaves as it is', async () => {
  const noFix = [
    '-XMP:City=Oslo',
    '-XMP:Location=Pier 4',
    '-GPS:GPSLatitude=0',
    '-GPS:GPSLongitude=0',
  ];
  const files = [
    tagged(await picture(), ...noFix),
    pdfShowing(await picture()),
    svg('<text>59.9034, 10.7000</text>'),
    await officeFile('xl', {
      'xl/a.xml': '<geo:Latitude>59.9</geo:Latitude>',
      'a.jpg': await picture(),
    }),
    zipSync({ 'empty.txt': new Uint8Array(), 'a.bin': new Uint8Array(99) }),
    `shop,place\nOslo,location=${ISO_6709}\n`,
    '',
  ];
  for (const bytes of files) expect(await copyOf(bytes)).toBeUndefined();
});

describe('the search of the bytes', () => {
  const cleaned = async (bytes) =>
    patched(bytes, (await searchBytes(bytesOf(bytes), 'video/mp4', new Allowance(0))).patches);

  test('finds a photo wherever it lies, and changes nothing else', async () => {
    const expected = await withoutPosition(jpeg);
    // The search reads 16 KB at first, so these put the signature on each side of that boundary.
    const offsets = fc.oneof(fc.nat(100_000), fc.integer({ min: 16_340, max: 16_390 }));
    await fc.assert(
      fc.asyncProperty(offsets, fc.uint8Array(), async (offset, after) => {
        const around = (photo) => join(Buffer.alloc(offset, 1), photo, after);
        expect((await cleaned(around(jpeg))).equals(around(expected))).toBe(true);
      }),
      { seed: 1, numRuns: 100 },
    );
  });

  test('ends with a verdict on any damaged file', async () => {
    const files = [
      jpeg,
      await placed('png', '-z', '-XMP:GPSLatitude=59.9'),
      pdfShowing(deflateSync(jpeg), '/FlateDecode /DCTDecode'),
      Buffer.from(`;base64,${encodeURIComponent(jpeg.toString('base64'))}`),
      Buffer.from(zipSync({ 'a.jpg': jpeg })),
    ];
    const changes = fc.array(fc.tuple(fc.nat(700), fc.nat(255)), { maxLength: 20 });
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom(...files),
        changes,
        fc.nat(6000),
        async (file, bytes, length) => {
          const damaged = Buffer.from(file.subarray(0, length));
          for (const [at, byte] of bytes) damaged[at] = byte;
          const verdict = await cleaned(damaged).catch((error) => error);
          expect(verdict instanceof NotCleanError || verdict.length === damaged.length).toBe(true);
        },
      ),
      { seed: 1, numRuns: 500 },
    );
  });
});

const samples = process.env.MILLRACE_SAMPLES;
(samples ? describe : describe.skip)('real files', () => {
  const read = (name) => readFileSync(path.join(samples, name));

  test.each([
    'formats/gps.jpg',
    'formats/iphone.HEIC',
    'camera/Nexus 4.jpg',
    'camera/Panasonic DMC-LX3 (Lumix).jpg',
    'reported/video-with-utc-create-date.mp4',
    'reported/motion-photo.jpg',
    'reported/position-in-embedded-jpeg.pdf',
    'reported/position-in-embedded-jpeg.svg',
    'reported/position-in-keys.mp4',
    'reported/position-in-tag.mkv',
  ])('%s looks the same without its position', async (name) => {
    const copy = await withoutPosition(read(name));
    expect(copy.toString('latin1')).not.toMatch(/[+-]\d\d\.\d+[+-]\d{3}\./);
    await expectSameLook(copy, read(name));
  });

  test.each(['camera', 'formats'])(
    'every file in %s leaves, with the length it had',
    async (folder) => {
      for (const name of readdirSync(path.join(samples, folder))) {
        const original = read(`${folder}/${name}`);
        const copy = (await copyOf(original, name)) ?? original;
        expect([name, copy.length]).toEqual([name, original.length]);
      }
    },
  );
});
