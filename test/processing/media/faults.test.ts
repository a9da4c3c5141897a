import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import sharp from 'sharp';
import { EmbeddedReader } from '../../../src/processing/media/embedded/embedded-reader.ts';
import { DEFAULT_RENDITIONS } from '../../../src/processing/media/rendition-profile.ts';
import { picture, quarters } from '../../support/pictures.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { until } from '../../support/until.ts';
import { describer, openReader, stored, svg, tagged } from './reading.ts';
import { childrenOf, ended, startWorker } from './workers.ts';

const describe = describer();
const asSvg = { type: 'image/svg+xml', renditions: DEFAULT_RENDITIONS };
const endless = svg(
  '<filter id="f"><feTurbulence baseFrequency="9" numOctaves="9"/></filter>' +
    '<rect width="8" height="8" filter="url(#f)"/>'.repeat(2000),
);

test.each(['jpeg', 'png'])('a %s cut short gets a preview and a warning', async (format) => {
  const whole = await quarters(900, 600).blur(20).toFormat(format).toBuffer();
  expect(await describe(whole.subarray(0, whole.length * 0.7))).toMatchObject({
    width: 900,
    renditions: [{ name: 'preview' }, { name: 'thumbnail' }],
    warnings: [expect.stringContaining('damaged')],
  });
});

test('a JPEG with stray bytes gets a preview and a warning', async () => {
  const whole = await picture();
  const scan = whole.indexOf(Buffer.from([0xff, 0xda]));
  const stray = Buffer.concat([
    whole.subarray(0, scan),
    Buffer.from('stray'),
    whole.subarray(scan),
  ]);
  expect(await describe(stray)).toMatchObject({
    renditions: [{}, {}],
    warnings: [expect.stringContaining('damaged')],
  });
});

test.each(['jpeg', 'png', 'webp', 'gif', 'avif', 'tiff'])(
  'a %s that ends in its header gets a warning, which names no local path',
  async (format) => {
    const { renditions, warnings } = await describe((await picture({ format })).subarray(0, 24));
    expect(renditions).toEqual([]);
    expect(warnings).toEqual([expect.stringMatching(/^No preview: /)]);
    expect(warnings[0]).not.toContain('millrace-test-');
  },
);

test('a TIFF with tags that libtiff does not know is not damaged', async () => {
  const scan = tagged(await picture({ format: 'tiff' }), '-IFD0:XPTitle=Scan', '-IFD0:Rating=3');
  expect(await describe(scan)).toMatchObject({ embedded: { title: 'Scan' }, warnings: [] });
});

test('a large TIFF saved as one strip is decoded', async () => {
  const raw = { width: 4500, height: 4000, channels: 3 };
  const scan = sharp(randomBytes(raw.width * raw.height * raw.channels), { raw });
  const oneStrip = await scan.tiff({ compression: 'packbits', tileHeight: raw.height }).toBuffer();
  expect(await describe(oneStrip)).toMatchObject({ renditions: [{}, {}], warnings: [] });
});

test('an SVG may hold a large photo, but not entities that multiply', async () => {
  const photo = Buffer.concat([await picture({ format: 'png' }), Buffer.alloc(9e6)]);
  const href = `data:image/png;base64,${photo.toString('base64')}`;
  const large = await describe(svg(`<image href="${href}" width="8" height="8"/>`));
  expect(large).toMatchObject({ properties: { colors: ['red'] }, warnings: [] });

  const entities = [1, 2, 3, 4, 5, 6, 7].map(
    (n) => `<!ENTITY e${n} "${`&e${n - 1};`.repeat(10)}">`,
  );
  const doctype = `<!DOCTYPE svg [<!ENTITY e0 "ha">${entities.join('')}]>`;
  const { warnings } = await describe(doctype + svg('<g id="&e7;"/>'));
  expect(warnings).toEqual([expect.stringContaining('amplification')]);
});

test('other types get a note', async () => {
  expect(await describe('hello')).toMatchObject({
    width: null,
    renditions: [],
    warnings: ['No preview: files of type text/plain have none.'],
  });
});

test('past a limit the preview is refused, and the rest is still read', async () => {
  const limited = describer({ maxMegapixels: 1, maxDecodeMemory: '1MB' });
  expect((await limited(await picture({ width: 1000, height: 1000 }))).warnings).toEqual([]);
  const over = tagged(await picture({ width: 1001, height: 1000 }), '-Title=Map');
  expect(await limited(over)).toMatchObject({
    width: 1001,
    embedded: { title: 'Map' },
    renditions: [],
    warnings: [expect.stringContaining('limit of 1 megapixels')],
  });
  const interlaced = await quarters(900, 900).png({ progressive: true }).toBuffer();
  expect((await limited(interlaced)).warnings).toEqual([
    expect.stringContaining('media.maxDecodeMemory'),
  ]);
});

test('a file that takes too long keeps its size, and gets a warning', async () => {
  const hasty = describer({ timeout: '4s' });
  // A decoder's start counts towards its first file's time.
  await until('a decoder', async () => (await hasty(svg(''))).warnings.length === 0);
  expect(await hasty(endless)).toMatchObject({
    width: 8,
    renditions: [],
    warnings: [expect.stringContaining('longer than 4 s')],
  });
});

test('a file that hangs ExifTool gets a warning, and the next is read', async () => {
  const reader = new EmbeddedReader({ timeout: 1500, parallelism: 1 });
  const silentPipe = path.join(scratchFolder(), 'pipe');
  execFileSync('mkfifo', [silentPipe]);
  const { warnings } = await reader.read(silentPipe, 'image/jpeg');
  const file = stored(tagged(await picture(), '-Title=Next'));
  // On a busy machine, starting ExifTool again can itself take longer than the limit.
  const title = await until(
    'the next file',
    async () => (await reader.read(file, 'image/jpeg')).embedded.title,
  );
  await reader.close();
  expect(warnings).toEqual([expect.stringContaining('metadata was not read')]);
  expect(title).toBe('Next');
});

test('giving up, closing and an unreadable file are errors, never results', async () => {
  const reader = openReader();
  const file = stored(endless);
  await expect(reader.describe(`${file}-gone`, asSvg)).rejects.toThrow('ENOENT');
  await expect(reader.describe(path.dirname(file), asSvg)).rejects.toThrow('EISDIR');

  const signal = AbortSignal.timeout(200);
  await expect(reader.describe(file, { ...asSvg, signal })).rejects.toHaveProperty(
    'name',
    'TimeoutError',
  );

  const interrupted = expect(reader.describe(file, asSvg)).rejects.toThrow('shutting down');
  await reader.close();
  await interrupted;
});

test('a decoder that is killed once gets another try', async () => {
  const worker = startWorker();
  const file = stored(endless);
  const result = worker.describe(file);
  const decoder = await worker.busyDecoder();
  writeFileSync(file, svg(''));
  process.kill(decoder.pid, 'SIGKILL');
  expect(await result).toMatchObject({ renditions: [{}, {}], warnings: [] });
});

test('a file whose decoder dies twice gets a warning', async () => {
  const worker = startWorker();
  const result = worker.describe(stored(endless));
  for (let crash = 0; crash < 2; crash++) {
    const { pid } = await worker.busyDecoder();
    process.kill(pid, 'SIGKILL');
    await ended(pid);
  }
  expect((await result).warnings).toEqual([expect.stringContaining('crashed twice')]);
});

test('a decoder that cannot start is the fault of the machine', async () => {
  const preload = path.join(scratchFolder(), 'break-decoder.cjs');
  writeFileSync(preload, `if (process.argv[1]?.includes('decoder-process')) process.exit(1);`);
  const worker = startWorker({ env: { NODE_OPTIONS: `--require "${preload}"` } });
  expect((await worker.describe(stored(svg('')))).thrown).toMatch('decoder did not start');
});

test('so is a missing Perl, each time', async () => {
  const worker = startWorker({ env: { PATH: scratchFolder() } });
  for (let attempt = 0; attempt < 2; attempt++) {
    expect((await worker.describe(stored(svg('')))).thrown).toMatch('ExifTool could not start');
  }
});

test('children outlast Ctrl-C, but not their worker, in any time zone', async () => {
  const worker = startWorker({ env: { TZ: 'Pacific/Auckland' }, config: { parallelism: 1 } });
  const photo = stored(tagged(await picture(), '-EXIF:DateTimeOriginal=2030:03:04 00:15:30'));
  const describePhoto = () => worker.describe(photo, { ...asSvg, type: 'image/jpeg' });
  const children = () => childrenOf(worker.pid).map(({ pid }) => pid);
  await describePhoto();
  const before = children();
  expect(before).toHaveLength(2);

  process.kill(-worker.pid, 'SIGINT');
  expect((await describePhoto()).embedded).toEqual({ takenAt: '2030-03-04T00:15:30' });
  expect(children()).toEqual(before);

  process.kill(worker.pid, 'SIGKILL');
  await Promise.all(before.map(ended));
});
