import { expect, test } from '@jest/globals';
import { DEFAULT_RENDITIONS } from '../../../src/processing/media/rendition-profile.ts';
import { picture, quarters, quartersOf } from '../../support/pictures.ts';
import { join, u16, u32 } from './binary.ts';
import { encoded, testWithFfmpeg } from './ffmpeg.ts';
import { describer, openReader, stored } from './reading.ts';

const describe = describer();
const preview = await quarters(120, 80).jpeg().toBuffer();
const thumbnail = await picture({ width: 30, height: 20, color: 'black' });

/** A 6000 × 4000 picture on a larger sensor, with a thumbnail and then a preview. */
function dng({ orientation = 1, jpeg = preview } = {}) {
  const [short, long] = [3, 4];
  const entry = ([tag, type, ...values]) =>
    join(
      u16(tag, type),
      u32(values.length),
      type === long ? u32(...values) : u16(...values, 0).subarray(0, 4),
    );
  const directory = (entries, next) =>
    Buffer.concat([join(u16(entries.length), ...entries, u32(next))], 200);
  const jpegAt = (start, { length }) =>
    [
      [0x201, long, start],
      [0x202, long, length],
    ].map(entry);
  const version = join(u16(0xc612, 1), u32(4), [1, 4, 0, 0]);
  const sensor = [
    [0xfe, long, 0],
    [0x100, long, 6048],
    [0x101, long, 4024],
    [0x112, short, orientation],
  ];
  const crop = entry([0xc620, short, 6000, 4000]);
  return join(
    'MM\0*',
    u32(8),
    directory([...sensor.map(entry), version, crop], 208),
    directory(jpegAt(608, thumbnail), 408),
    directory(jpegAt(608 + thumbnail.length, jpeg), 0),
    thumbnail,
    jpeg,
  );
}

function psd(jpeg) {
  const data = jpeg && join(u32(1, 120, 80, 360, 28_800, jpeg.length), u16(24, 1), jpeg);
  const resource = data
    ? join('8BIM', u16(1036, 0), u32(data.length), data, Buffer.alloc(data.length % 2))
    : [];
  const header = join('8BPS', u16(1, 0, 0, 0, 4), u32(2000, 3000), u16(8, 4));
  return join(header, u32(0, resource.length), resource, u32(0), u16(0));
}

test.each([
  [1, 'red green blue yellow'],
  [2, 'green red yellow blue'],
  [3, 'yellow blue green red'],
  [4, 'blue yellow red green'],
  [5, 'red blue green yellow'],
  [6, 'blue red yellow green'],
  [7, 'yellow green blue red'],
  [8, 'green yellow red blue'],
])('RAW in orientation %d shows its largest preview upright', async (orientation, expected) => {
  const { width, height, renditions, warnings } = await describe(dng({ orientation }));
  expect(warnings).toEqual([expect.stringContaining('only the small thumbnail')]);
  expect([width, height, renditions[0].width, renditions[0].height]).toEqual(
    orientation < 5 ? [6000, 4000, 120, 80] : [4000, 6000, 80, 120],
  );
  expect(await quartersOf(renditions[0].data)).toBe(expected);
});

test.each([
  ['is already turned', quarters(80, 120), 'red green blue yellow'],
  [
    'has an orientation of its own',
    quarters().withMetadata({ orientation: 6 }),
    'blue red yellow green',
  ],
])('a preview that %s is not turned twice', async (_, image, expected) => {
  const { renditions } = await describe(
    dng({ orientation: 6, jpeg: await image.jpeg().toBuffer() }),
  );
  expect(await quartersOf(renditions[0].data)).toBe(expected);
});

testWithFfmpeg('a DNG shows its JPEG XL preview, and not the sensor data beside it', async () => {
  const asJpegXl = async (png) => encoded(await png, '-frames:v 1 -c:v libjxl -f image2');
  const sensor = await asJpegXl(picture({ width: 720, height: 480, format: 'png' }));
  const developed = await asJpegXl(quarters(600, 400).png().toBuffer());
  const entry = ([tag, value, count = 1]) => join(u16(tag, 4), u32(count, value));
  const directory = (...entries) => Buffer.concat([join(u16(entries.length), ...entries)], 120);
  const image = (kind, width, height, photometric, start, { length }) =>
    directory(
      ...[
        [0xfe, kind],
        [0x100, width],
        [0x101, height],
        [0x103, 52546],
        [0x106, photometric],
        [0x111, start],
        [0x117, length],
      ].map(entry),
    );
  const version = join(u16(0xc612, 1), u32(4), [1, 7, 0, 0]);
  const file = join(
    'MM\0*',
    u32(8),
    directory(entry([0xfe, 1]), entry([0x14a, 128, 2]), version),
    u32(136, 256),
    image(0, 720, 480, 32803, 376, sensor),
    image(1, 600, 400, 2, 376 + sensor.length, developed),
    sensor,
    developed,
  );
  const { width, renditions, warnings } = await describe(file);
  expect([width, renditions[0].width, warnings]).toEqual([720, 600, []]);
  expect(await quartersOf(renditions[0].data)).toBe('red green blue yellow');
});

test('a NEF, with previews in its sub-directories, is read without its extension', async () => {
  const entry = (tag, value, count = 1) => join(u16(tag, 4), u32(count, value));
  const directory = (...entries) => Buffer.concat([join(u16(entries.length), ...entries)], 60);
  const jpegAt = (start, { length }) => directory(entry(0x201, start), entry(0x202, length));
  const sensor = directory(entry(0xfe, 0), entry(0x100, 6000), entry(0x101, 4000));
  const first = directory(
    entry(0xfe, 1),
    entry(0x100, 160),
    entry(0x101, 120),
    entry(0x14a, 68, 4),
  );
  const small = jpegAt(324, thumbnail);
  const large = jpegAt(324 + thumbnail.length, preview);
  const reader = openReader();
  for (const order of [
    [large, sensor, small, small],
    [small, sensor, small, large],
  ]) {
    const nef = join('MM\0*', u32(8), first, u32(84, 144, 204, 264), ...order, thumbnail, preview);
    const options = { type: 'image/x-nikon-nef', renditions: DEFAULT_RENDITIONS };
    expect(await reader.describe(stored(nef), options)).toMatchObject({
      width: 6000,
      renditions: [{ width: 120 }, {}],
    });
  }
});

test('an unreadable preview gives way to the next', async () => {
  const { renditions } = await describe(dng({ jpeg: Buffer.alloc(5000, 1) }));
  expect(renditions[0]).toMatchObject({ width: 30, height: 20 });
});

test('a PSD that has lost its composite shows its thumbnail, and says so', async () => {
  const result = await describe(psd(preview));
  expect(result).toMatchObject({
    width: 3000,
    height: 2000,
    properties: { colorSpace: 'CMYK' },
    renditions: [{ width: 120, height: 80 }, {}],
    warnings: [expect.stringContaining('only the small thumbnail')],
  });
  expect(await quartersOf(result.renditions[0].data)).toBe('red green blue yellow');
});

test('a PSD saved without one says so', async () => {
  expect(await describe(psd())).toMatchObject({
    width: 3000,
    renditions: [],
    warnings: [expect.stringContaining('Save it again')],
  });
});

test('an EPS file shows the TIFF preview that it holds', async () => {
  const program = '%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 10 10 310 210\n%%EndComments\n%%EOF\n';
  const tiff = await quarters(300, 200).tiff({ compression: 'packbits' }).toBuffer();
  const places = Uint32Array.of(30, program.length, 0, 0, 30 + program.length, tiff.length);
  const header = join([0xc5, 0xd0, 0xd3, 0xc6], places.buffer, [0xff, 0xff]);
  const result = await describe(join(header, program, tiff));
  expect(result).toMatchObject({ width: 300, height: 200, warnings: [] });
  expect(await quartersOf(result.renditions[0].data)).toBe('red green blue yellow');
  const epsi = program.replace(
    '%%EOF',
    '%%BeginPreview: 8 8 1 1\n% F0F0F0F0 0F0F0F0F\n%%EndPreview',
  );
  expect(await quartersOf((await describe(epsi)).renditions[0].data)).toBe(
    'black white white black',
  );
  expect((await describe(program)).warnings).toEqual([expect.stringContaining('TIFF preview')]);
});
