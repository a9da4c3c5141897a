import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { brotliCompressSync, deflateSync, gunzipSync, gzipSync, inflateSync } from 'node:zlib';
import { PDFDocument } from '@cantoo/pdf-lib';
import { afterAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { unzipSync, zipSync } from 'fflate';
import sharp from 'sharp';
import { detectType } from '../../../src/processing/media/detect-type.ts';
import { bytesOf, patched } from '../../../src/processing/media/embedded/bytes.ts';
import { ExifToolPool } from '../../../src/processing/media/embedded/exiftool-pool.ts';
import { copyWithFields } from '../../../src/processing/media/embedded/write-metadata.ts';
import { NotCleanError } from '../../../src/processing/media/position/carrier.ts';
import { copyWithoutPosition } from '../../../src/processing/media/position/remove-position.ts';
import { Allowance, searchBytes } from '../../../src/processing/media/position/search-bytes.ts';
import { officeFile } from '../../support/office.ts';
import { picture, scene } from '../../support/pictures.ts';
import { tagsIn } from '../../support/tags.ts';
import { join, u16, u32 } from './binary.ts';
import { testWithFfmpeg } from './ffmpeg.ts';
import {
  box,
  googleMotionPhoto,
  heifMotionPhoto,
  IN_EXIF,
  ISO_6709,
  pdfShowing,
  placed,
  placedVideo,
  samsungMotionPhoto,
  showsLatitude,
  video,
  withPngChunk,
} from './placed.ts';
import { describer, stored, svg, tagged } from './reading.ts';

const tool = new ExifToolPool({ timeout: 60_000, parallelism: 1 });
afterAll(() => tool.close());
const describeFile = describer();
const pixelsOf = (bytes) => sharp(bytes).raw().toBuffer();
const jpeg = await placed();
const exifOf = async (bytes) => (await sharp(bytes).metadata()).exif.subarray(6);
const XMP = `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description xmlns:exif="http://ns.adobe.com/exif/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/"
  exif:GPSLatitude="59,54N" dc:rights="Studio"/></rdf:RDF></x:xmpmeta>`;

/** The copy that leaves in the file's place, or undefined if it leaves as it is. */
async function copyOf(bytes, name = 'file') {
  const [file, copy] = [stored(bytes), stored('')];
  const { type } = await detectType(file, name);
  const isChanged = await copyWithoutPosition(tool, { file, type }, copy);
  expect(readFileSync(file).equals(Buffer.from(bytes))).toBe(true);
  return isChanged ? readFileSync(copy) : undefined;
}

/** Also checks the copy's bytes and all of its tags, so that it does not rely on the search alone. */
async function withoutPosition(bytes, name) {
  const copy = await copyOf(bytes, name);
  expect(copy).toBeDefined();
  expect(showsLatitude(copy)).toBe(false);
  const left = Object.keys(await tool.read(stored(copy), ['-ee', '-G1', '-all']));
  expect(left.filter((tag) => /latitude|longt?itude|coordinates|gpsposition/i.test(tag))).toEqual(
    [],
  );
  return copy;
}

async function expectSameLook(copy, original) {
  const [before, after] = [await describeFile(original), await describeFile(copy)];
  expect(after.warnings).toEqual(before.warnings);
  expect(after.renditions[0].data.equals(before.renditions[0].data)).toBe(true);
}

async function partOf(bytes, tag) {
  const tags = await tool.read(stored(bytes), ['-b', `-${tag}`]);
  return tags[tag] && Buffer.from(tags[tag].slice('base64:'.length), 'base64');
}

/** The hash of each packet of a video, and whatever ffmpeg finds wrong, checksums included. */
function packetsOf(bytes) {
  const input = ['-v', 'error', '-err_detect', 'crccheck+explode', '-i', stored(bytes)];
  return String(execFileSync('ffmpeg', [...input, '-c', 'copy', '-f', 'framecrc', '-']));
}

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

describe('documents', () => {
  function ascii85(bytes) {
    const groups = Array.from({ length: Math.ceil(bytes.length / 4) }, (_, index) => {
      const value = join(bytes.subarray(4 * index, 4 * index + 4), u32(0)).readUInt32BE();
      const digits = [4, 3, 2, 1, 0].map((power) => 33 + (Math.floor(value / 85 ** power) % 85));
      return value === 0 ? 'z' : String.fromCharCode(...digits);
    });
    return `${groups.join('').replace(/.{72}/g, '$&\n')}~>`;
  }

  test.each([
    ['/DCTDecode', (bytes) => bytes],
    ['/FlateDecode /DCTDecode', deflateSync],
    ['/ASCII85Decode /DCTDecode', ascii85],
    ['/ASCIIHexDecode /DCTDecode', (bytes) => `${bytes.toString('hex')}>`],
  ])('a PDF loses the position of a JPEG stored with %s', async (filters, encode) => {
    const { height } = await sharp(jpeg).metadata();
    const original = pdfShowing(encode(jpeg), filters, height);
    const copy = await withoutPosition(original);
    expect(copy.length).toBe(original.length);
    await expectSameLook(copy, original);
    const cleaned = await withoutPosition(jpeg);
    const stream = copy.subarray(copy.lastIndexOf('>>\nstream\n') + 10);
    const unwrapped = (bytes) => Buffer.from(bytes).toString('latin1').replace(/\s/g, '');
    expect(unwrapped(filters.includes('Flate') ? inflateSync(stream) : stream)).toContain(
      unwrapped(filters.includes('Flate') ? cleaned : encode(cleaned)),
    );
  });

  test('a PDF loses the position in its XMP, also in a copy that a later edit only hid', async () => {
    const pdf = tagged(pdfShowing(await picture()), '-XMP:GPSLatitude=59.9', '-XMP:Rights=Studio');
    expect(tagsIn(await withoutPosition(pdf), ['Rights'])).toEqual({ Rights: 'Studio' });
    const hidden = pdf.toString('latin1').replace(/\/Metadata(?= \d+ 0 R)/, '/Obsolete');
    await withoutPosition(Buffer.from(hidden, 'latin1'));
  });

  test('an encrypted PDF leaves if it can be opened and has no position', async () => {
    async function encrypted(photo, userPassword) {
      const document = await PDFDocument.load(pdfShowing(photo));
      document.encrypt({ ownerPassword: 'owner', userPassword });
      return document.save();
    }
    expect(await copyOf(await encrypted(await picture(), ''))).toBeUndefined();
    await expect(copyOf(await encrypted(jpeg, ''))).rejects.toThrow('could not be removed');
    await expect(copyOf(await encrypted(jpeg, 'secret'))).rejects.toThrow('needs a password');
  });

  test('a position in an Office file that is attached to a PDF withholds the PDF', async () => {
    const document = await PDFDocument.create();
    await document.attach(new Uint8Array(await officeFile('word', { 'a.jpg': jpeg })), 'a.docx');
    await expect(copyOf(await document.save())).rejects.toThrow('in a file attached to it');
  });

  test.each([
    ['on one line', (digits) => digits],
    ['in lines', (digits) => digits.replace(/.{76}/g, '$&\r\n')],
    ['with escaped line breaks', (digits) => digits.replace(/.{76}/g, '$&&#10;')],
    ['escaped as a URL', encodeURIComponent],
  ])('an SVG loses the position of a picture that is written %s', async (_, write) => {
    const drawing = (bytes) =>
      svg(
        `<image width="8" height="8" href="data:image/jpeg;base64,${write(bytes.toString('base64'))}"/>`,
      );
    const copy = String(await withoutPosition(drawing(jpeg)));
    const digits = decodeURIComponent(/base64,([^"]*)/.exec(copy)[1]).replace(/&#10;|\s/g, '');
    expect(digits).toBe((await withoutPosition(jpeg)).toString('base64'));
    await expectSameLook(copy, drawing(jpeg));
  });

  test('an SVG loses its own position, also when it is compressed', async () => {
    const drawing = svg(`<metadata>${XMP}</metadata>`);
    const copy = await withoutPosition(drawing);
    expect((await describeFile(copy)).embedded).toEqual({ copyright: 'Studio' });
    expect(gunzipSync(await copyOf(gzipSync(drawing)))).toEqual(copy);
  });

  test("an Office file's pictures lose their positions, also inside a ZIP", async () => {
    const parts = { 'word/document.xml': '<t>Kayak</t>', 'word/media/image1.jpeg': jpeg };
    const document = await officeFile('word', parts);
    const archive = zipSync({
      mimetype: [Buffer.from('a/b'), { level: 0 }],
      'é/': {},
      'a.docx': document,
    });
    const copy = await copyOf(archive);
    expect(copy.toString('latin1', 30, 41)).toBe('mimetypea/b');
    expect(Object.keys(unzipSync(copy))).toEqual(Object.keys(unzipSync(archive)));
    expect(unzipSync(unzipSync(copy)['a.docx'])).toEqual({
      ...unzipSync(document),
      'word/media/image1.jpeg': new Uint8Array(await withoutPosition(jpeg)),
    });
  });

  test('what cannot be unpacked does not leave', async () => {
    const archive = zipSync({ 'a.jpg': jpeg });
    let nested = archive;
    for (let depth = 0; depth < 10; depth++) nested = zipSync({ 'a.zip': nested });
    const sevenZip = join('7z', [0xbc, 0xaf, 0x27, 0x1c], Buffer.alloc(64));
    for (const bytes of [
      archive.subarray(0, -30),
      gzipSync(jpeg).subarray(0, 99),
      // The whole of this file has been read by the time that its damage is met.
      gzipSync('text '.repeat(60_000)).subarray(0, -10),
      nested,
      sevenZip,
    ])
      await expect(copyOf(bytes)).rejects.toThrow('could not be checked');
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
