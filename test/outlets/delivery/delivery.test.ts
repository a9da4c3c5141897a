import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { deliveryUrls } from '../../../src/client/delivery-urls.ts';
import { forgettingPurged } from '../../../src/outlets/delivery/picture-cache.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { Library } from '../../support/library.ts';
import { picture, pixelAt, quarters, quartersOf, scene } from '../../support/pictures.ts';
import { tagsIn } from '../../support/tags.ts';
import { until } from '../../support/until.ts';

const BROWSER = { accept: 'image/avif,image/webp,*/*' };
const CONFIG = { renditions: { square: { width: 64, height: 64, fit: 'cover', format: 'png' } } };
const { MILLRACE_SAMPLES } = process.env;

const pixelsOf = (image) => image.removeAlpha().raw().toBuffer();

/** The peak signal-to-noise ratio, in decibels. */
function likeness(one, other) {
  const error = one.reduce((sum, value, at) => sum + (value - other[at]) ** 2, 0) / one.length;
  return 10 * Math.log10(255 ** 2 / error);
}

function noise() {
  const seeded = createHash('shake128', { outputLength: 600 * 400 * 3 }).digest();
  const raw = { width: 600, height: 400, channels: 3 };
  return sharp(seeded, { raw }).linear(0.55, 58).resize(2400).jpeg({ quality: 95 }).toBuffer();
}

function cameraPhoto() {
  const camera = path.join(MILLRACE_SAMPLES, 'camera');
  return readFileSync(path.join(camera, readdirSync(camera)[0]));
}

/** Each picture, and the decibels that it may lose. Compressing twice does the most harm to noise. */
const LIKENESS = [['noise', noise, 3], ...(MILLRACE_SAMPLES ? [['a photo', cameraPhoto, 2]] : [])];

async function animation(frames, side = 64) {
  const colors = Array.from({ length: frames }, (_, at) => (at % 2 ? 'blue' : 'red'));
  const pictures = colors.map((color) =>
    picture({ width: side, height: side, color, format: 'png' }),
  );
  const join = { animated: true };
  const delay = colors.map(() => 120);
  return sharp(await Promise.all(pictures), { join })
    .gif({ delay, effort: 1 })
    .toBuffer();
}

onEachSetUp((environment) => {
  const library = new Library();
  const media = ({ id }, query = '', headers) =>
    library.request(null, 'GET', `/media/${id}?${query}`, undefined, headers);
  const headerOf = async (...request) => sharp((await media(...request)).body).metadata();
  const sizeOf = async (...request) => {
    const { width, height } = await headerOf(...request);
    return [width, height];
  };

  /** Does `work`, and gives the hashes of the files that it resized. */
  async function filesReadBy(work, meanwhile) {
    const { blobs } = library.services;
    const { withFile } = blobs;
    const read = [];
    blobs.withFile = async (sha256, use) => {
      if (read.push(sha256) === 1) await meanwhile?.();
      return withFile.call(blobs, sha256, use);
    };
    await work().finally(() => delete blobs.withFile);
    return read;
  }

  let photo, photoBytes;
  beforeAll(async () => {
    await library.open(CONFIG, await environment());
    photoBytes = await scene({ width: 2400 }).jpeg({ quality: 95 }).toBuffer();
    photo = await library.approved('photo.jpg', photoBytes);
  });

  test('the smallest file that is large enough is resized', async () => {
    const sourceOf = async (query) => {
      const [hash] = await filesReadBy(() => media(photo, query));
      if (hash === photo.sha256) return 'original';
      const { db } = library.services.catalog;
      const renditions = await db.selectFrom('liveRenditions').selectAll().execute();
      return renditions.find(({ sha256 }) => sha256 === hash).name;
    };
    const sources = {
      'width=50': 'thumbnail',
      'width=300&height=300&fit=cover': 'preview',
      'width=1200': 'preview',
      'width=1440': 'original',
      'width=1000&quality=95': 'original',
      'width=100&format=png': 'original',
    };
    for (const [query, name] of Object.entries(sources))
      expect([query, await sourceOf(query)]).toEqual([query, name]);
  });

  test.each(LIKENESS)('%s from a rendition looks as from the original', async (_, make, most) => {
    const bytes = await make();
    const asset = await library.approved('likeness.jpg', bytes);
    for (const side of [200, 300, 600, 1200]) {
      const delivered = (await media(asset, `width=${side}&height=${side}`)).body;
      const { width, height } = await sharp(delivered).metadata();
      const shrunk = () => sharp(bytes).autoOrient().resize(width, height, { fit: 'fill' });
      const exact = await pixelsOf(shrunk());
      const direct = await pixelsOf(sharp(await shrunk().jpeg({ quality: 80 }).toBuffer()));
      const lost = likeness(exact, direct) - likeness(exact, await pixelsOf(sharp(delivered)));
      expect([side, Math.max(lost, most)]).toEqual([side, most]);
    }
  });

  test('a cut-out keeps its transparency, though its renditions were made with none', async () => {
    const large = { width: 1000, format: 'webp' };
    await library.apply({ renditions: { large: { ...large, background: 'black' } } });
    const options = { width: 1600, height: 1600, color: '#ff000080', format: 'png' };
    const asset = await library.approved('cut-out.png', picture(options));
    // The job that makes the renditions again has not run yet. Any call of the API takes up the new rules.
    await library.apply({ renditions: { large } });
    await library.view(asset);
    const { body } = await media(asset, 'width=600&format=webp');
    await library.apply(CONFIG);
    await library.settle();
    expect((await pixelAt(body))[3]).toBe(128);
  });

  test('requests for the same picture share one resize, also after a restart', async () => {
    const queries = [
      'width=600',
      'width=600&v=2',
      'width=300&dpr=2',
      'width=300&dpr=1.75',
      'height=400',
      'width=600&height=600&fit=inside&format=jpeg&quality=81&background=black',
    ];
    const askAll = async () => {
      const replies = await Promise.all(queries.map((query) => media(photo, query)));
      expect(new Set(replies.map(({ status, headers }) => status + headers.etag)).size).toBe(1);
    };
    expect(await filesReadBy(askAll)).toHaveLength(1);
    await library.open(CONFIG);
    expect(await filesReadBy(askAll)).toHaveLength(0);
  });

  test('quality, dpr and rendition take effect', async () => {
    const bytesAt = async (quality) =>
      (await media(photo, `width=400&quality=${quality}`)).body.length;
    expect(await bytesAt(1)).toBeLessThan(await bytesAt(50));
    expect(await bytesAt(50)).toBeLessThan(await bytesAt(100));
    expect(await sizeOf(photo, 'width=100&height=50&fit=cover&dpr=3')).toEqual([300, 150]);
    const stored = await library.get(`/assets/${photo.id}/renditions/square`);
    expect((await media(photo, 'rendition=square', BROWSER)).body.equals(stored)).toBe(true);
    expect(await sizeOf(photo, 'rendition=square&width=32')).toEqual([32, 32]);
  });

  test.each(
    `quality=0 quality=101 quality=high quality=1.5 quality= dpr=0.5 dpr=4 dpr=x rendition=none
    rendition=../a width=64&fit=cover width=64&crop=subject`.split(/\s+/),
  )('%s is refused', async (query) => expect((await media(photo, query)).status).toBe(400));

  test('with no size, fit and crop change nothing', async () => {
    const { etag } = (await media(photo)).headers;
    for (const query of ['fit=cover', 'fit=contain', 'crop=subject'])
      expect((await media(photo, query)).headers.etag).toBe(etag);
  });

  test('AVIF follows once it is made, and caches keep its stand-in only briefly', async () => {
    const first = await media(photo, 'width=128', BROWSER);
    expect(first.headers).toMatchObject({
      'content-type': 'image/webp',
      'cache-control': 'public, max-age=60',
      vary: 'accept',
    });
    const later = await until('the AVIF', async () => {
      const reply = await media(photo, 'width=128', {
        ...BROWSER,
        'if-none-match': first.headers.etag,
      });
      return reply.status === 200 && reply;
    });
    expect(later.headers['cache-control']).toBe('public, max-age=300');
    expect(await sharp(later.body).metadata()).toMatchObject({ compression: 'av1', width: 128 });
    const refusing = { accept: 'image/avif;q=0, image/webp' };
    expect((await headerOf(photo, 'width=128', refusing)).format).toBe('webp');
  });

  test('an animation stays one, within the limit', async () => {
    const asset = await library.approved('banner.gif', animation(4));
    const animated = { pages: 4, width: 32, delay: [120, 120, 120, 120] };
    for (const shape of ['', '&height=48&fit=cover&crop=subject', '&height=48&fit=contain']) {
      expect(await headerOf(asset, `width=32${shape}`)).toMatchObject({
        ...animated,
        format: 'gif',
      });
      expect(await headerOf(asset, `width=32${shape}`, BROWSER)).toMatchObject({
        ...animated,
        format: 'webp',
        height: shape ? 48 : 32,
      });
    }
    expect(await quartersOf((await media(asset, 'format=jpeg')).body)).toBe('red red red red');
    const long = await library.approved('long.gif', animation(30, 2));
    const padded = 'width=2048&height=2048&fit=contain';
    expect((await headerOf(long, padded, BROWSER)).pages).toBeUndefined();
    const endless = await library.approved('endless.gif', animation(501, 2));
    expect((await headerOf(endless, '', BROWSER)).pages).toBeUndefined();
  });

  test('a tall picture gets the width that was asked for', async () => {
    const asset = await library.approved('tall.png', quarters(128, 18_000).png().toBuffer());
    expect(await sizeOf(asset, 'width=64')).toEqual([64, 9000]);
    expect(await sizeOf(asset, 'width=128&format=webp')).toEqual([117, 16_383]);
    const markup = '<svg xmlns="http://www.w3.org/2000/svg" width="100" height="12000"/>';
    const drawing = await library.approved('tall.svg', markup);
    expect(await sizeOf(drawing, 'width=100&format=png')).toEqual([100, 12_000]);
  });

  test('an original that is slow to decode is passed over for a preview of its own size', async () => {
    const asset = await library.approved('scan.tif', quarters(600, 400).tiff().toBuffer());
    const read = await filesReadBy(() => media(asset, 'width=500'));
    expect([read.length, read.includes(asset.sha256)]).toEqual([1, false]);
  });

  test('every format carries the rights as they are written', async () => {
    const metadata = { copyright: '© <A> & "B"', creator: ['One', 'Two'], title: 'Private' };
    const asset = await library.approved('rights.jpg', picture(), { metadata });
    for (const format of ['jpeg', 'webp', 'png', 'avif', 'gif'])
      expect([format, tagsIn((await media(asset, `format=${format}`)).body)]).toEqual([
        format,
        { Rights: metadata.copyright, Creator: metadata.creator },
      ]);
  });

  test('a picture that is taken down while its request waits is not sent', async () => {
    const asset = await library.approved('late.jpg', picture({ color: 'teal' }));
    await filesReadBy(
      async () => expect((await media(asset)).status).toBe(404),
      () => library.post('admin', `/assets/${asset.id}/withdraw`),
    );
  });

  test('a purged asset leaves no picture on the disk', async () => {
    const asset = await library.approved('purged.jpg', picture({ color: 'navy' }));
    await media(asset);
    const folder = path.join(library.folder, 'data/delivery-cache', asset.id);
    await until('the picture to be kept', () => readdirSync(folder).length > 0);
    await library.request('admin', 'DELETE', `/api/assets/${asset.id}`);
    await library.post('admin', `/assets/${asset.id}/purge`);
    await library.settle();
    await forgettingPurged(library.services)();
    expect(existsSync(folder)).toBe(false);
  });

  test('a picture is made again once reprocessing has changed its source', async () => {
    const asset = await library.approved('mended.jpg', photoBytes);
    const before = await media(asset, 'width=600');
    await library.apply({ renditions: { ...CONFIG.renditions, preview: { width: 1000 } } });
    await library.settle();
    const after = await media(asset, 'width=600');
    expect([after.status, after.body.equals(before.body)]).toEqual([200, false]);
  });

  test("the client's URLs are signed as the server expects", async () => {
    const secret = 'a secret of some length';
    await library.open({
      ...CONFIG,
      delivery: { access: 'signed', secret },
      galleries: { by: 'sku' },
    });
    const gallery = "Größe 4/5, 'neu'?";
    const asset = await library.approved('Grün.jpg', photoBytes, { metadata: { sku: gallery } });
    const urls = deliveryUrls({ secret });
    const get = (url) => library.request(null, 'GET', url);
    const { body } = await get(urls.gallery(gallery, { width: 64 }));
    const candidates = [
      urls.srcset(asset, { widths: [100, 200] }),
      urls.srcset({ gallery, n: 1 }, { width: 50, height: 50, fit: 'contain', background: '#123' }),
      `${urls.picture(asset.path, { width: 32 })} path, ${body.items[0].url} listed`,
    ].flatMap((srcset) => srcset.split(', '));
    const widths = {};
    for (const [url, descriptor] of candidates.map((each) => each.split(' ')))
      widths[descriptor] = (await sharp((await get(url)).body).metadata()).width;
    expect(widths).toEqual({
      '100w': 100,
      '200w': 200,
      '1x': 50,
      '2x': 100,
      '3x': 150,
      path: 32,
      listed: 64,
    });

    const open = deliveryUrls();
    for (const url of [open.picture(asset), open.gallery(gallery), open.picture({ gallery, n: 1 })])
      expect((await get(url)).status).toBe(403);
    expect(deliveryUrls({ url: 'https://cdn.example/' }).picture('/a/b.jpg', { width: 64 })).toBe(
      'https://cdn.example/media/a/b.jpg?width=64',
    );
  });
});
