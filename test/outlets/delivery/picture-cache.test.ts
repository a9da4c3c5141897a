import { readdirSync, truncateSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { PictureCache } from '../../../src/outlets/delivery/picture-cache.ts';
import { scratchFolder } from '../../support/scratch.ts';

const PICTURE = Buffer.alloc(8000, 1);

async function use(folder, maxBytes, work) {
  const cache = new PictureCache({ settings: { MILLRACE_DATA: folder }, log: console }, maxBytes);
  await work?.(cache);
  await cache.close();
  return readdirSync(path.join(folder, 'delivery-cache')).sort();
}

test('the cache keeps what was used last within its bound, also when that is lowered', async () => {
  const folder = scratchFolder();
  const kept = await use(folder, 3 * 8192, async (cache) => {
    for (const id of 'abc') cache.set(`${id}/x`, PICTURE);
    await cache.close();
    await cache.get('a/x');
    cache.set('d/x', PICTURE);
    cache.set('too-large/x', Buffer.alloc(30_000));
  });
  expect(kept).toEqual(['a', 'c', 'd']);
  expect(await use(folder, 8192)).toHaveLength(1);
});

test('a file that a power cut has left short is not served', async () => {
  const folder = scratchFolder();
  await use(folder, 1e6, (cache) => ['a/x', 'b/x'].forEach((key) => cache.set(key, PICTURE)));
  truncateSync(path.join(folder, 'delivery-cache/a/x'), 4096);
  await use(folder, 1e6, async (cache) => {
    expect([await cache.get('a/x'), (await cache.get('b/x')).length]).toEqual([undefined, 8000]);
  });
});
