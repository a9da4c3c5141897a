import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { stepOf } from '../../support/instance.ts';
import { ServedLibrary } from '../../support/served-library.ts';
import { publishingOf } from './sites.ts';

const millrace = new ServedLibrary();
const { at, filesIn, holds, approved, media } = publishingOf(millrace);

beforeAll(() =>
  millrace.start({
    config: {
      filing: [{ folder: '/{brand}' }],
      publish: {
        site: { type: 'folder', path: 'site', folder: '/north' },
        later: { type: 'folder', path: 'later', json: false, defer: true, folder: '/later' },
      },
      delivery: { access: 'public' },
    },
  }),
);

test('delivery resizes, negotiates, and offers only listed sizes', async () => {
  await approved('shop.jpg', { brand: 'Shop' });
  const first = await media('/shop/shop.jpg?width=64&height=64&fit=cover', {
    accept: 'image/webp',
  });
  expect(await sharp(first.body).metadata()).toMatchObject({
    format: 'webp',
    width: 64,
    height: 64,
  });
  const again = { accept: 'image/webp', 'if-none-match': first.headers.get('etag') };
  expect((await media('/shop/shop.jpg?width=64&height=64&fit=cover', again)).status).toBe(304);
  expect((await media('/shop/shop.jpg')).headers.get('content-type')).toBe('image/jpeg');
  expect((await media('/shop/shop.jpg?width=65')).body.detail).toMatch(/expected one of/);
});

test('a path that is in the way fails its asset, which is retried by its cause', async () => {
  mkdirSync(at('site'), { recursive: true });
  writeFileSync(at('site/north'), 'theirs');
  const asset = await approved('barred.txt', { brand: 'North' }, 'c');
  await millrace.when(asset, (it) => stepOf(it, 'publish').state === 'failed');
  const { items } = await millrace.get('/failures');
  expect(items).toMatchObject([{ step: 'publish', assets: 1 }]);
  expect((await millrace.get('/queue')).failed).toBe(1);
  rmSync(at('site/north'));
  await millrace.cli(['retry', '--cause', items[0].cause]);
  await holds('site', 'barred', ['north/barred.txt', 'north/barred.txt.json']);
});

test('what is deferred waits for `publish`, which never touches a file of someone else', async () => {
  mkdirSync(at('later/later'), { recursive: true });
  writeFileSync(at('later/later/taken.txt'), 'theirs');
  const [taken] = await Promise.all(
    ['taken.txt', 'free.txt'].map((name) => approved(name, { brand: 'Later' }, name)),
  );
  await millrace.until(
    'both to be deferred',
    async () => (await millrace.get('/queue')).targets[1].deferred === 2,
  );
  expect(await millrace.cli(['publish', '--target', 'later', '--wait'])).toMatchObject({ code: 1 });
  expect(filesIn('later')).toEqual(['later/free.txt', 'later/taken.txt']);
  expect(stepOf(await millrace.get(`/assets/${taken.id}`), 'publish').error).toMatch(
    /did not write/,
  );

  await millrace.cli(['delete', '--folder', '/later']);
  await holds('later', '', ['later/taken.txt']);
  expect(readFileSync(at('later/later/taken.txt'), 'utf8')).toBe('theirs');
});
