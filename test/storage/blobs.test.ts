import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { claimBlob } from '../../src/storage/blobs/blobs.ts';
import { onEachEngine, testServices } from '../support/services.ts';

async function keysOf({ store }) {
  return Readable.from(store.keys())
    .filter((key) => key !== 'store-id')
    .toArray();
}

async function* cutOff() {
  yield Buffer.from('half');
  throw new Error('cut off');
}

function keep({ blobs, catalog }, content) {
  return blobs.staging(async (stage) => {
    const blob = await stage([Buffer.from(content)]);
    await catalog.write((tx) => claimBlob(tx, blob));
    return blob;
  });
}

onEachEngine((_, settings) => {
  test('the same bytes arriving at once all succeed, and are kept once', async () => {
    const services = await testServices(await settings());
    const [blob] = await Promise.all([1, 2, 3].map(() => keep(services, 'same')));
    expect(await keysOf(services)).toHaveLength(1);
    expect(await text(await services.blobs.read(blob.sha256))).toBe('same');
  });

  test('what a dead process left is collected once it has expired, and cannot be claimed', async () => {
    const services = await testServices(await settings());
    const { blobs, catalog } = services;
    await keep(services, 'kept');
    const abandoned = await new Promise((resolve) => {
      void blobs.staging((stage) => new Promise(() => resolve(stage([Buffer.from('abandoned')]))));
    });

    await blobs.collectAbandoned();
    expect(await keysOf(services)).toHaveLength(2);
    await catalog.db.updateTable('reservations').set({ expiresAt: '2000-01-01' }).execute();
    await blobs.collectAbandoned();
    expect(await keysOf(services)).toHaveLength(1);
    await expect(catalog.write((tx) => claimBlob(tx, abandoned))).rejects.toThrow('send it again');
  });

  test('if one of two writes fails, the other leaves nothing behind, however late it ends', async () => {
    const services = await testServices(await settings());
    const late = new PassThrough();
    let written;
    const staging = services.blobs.staging(async (stage) => {
      written = stage(late);
      await stage(cutOff()).finally(() => setImmediate(() => late.end('late')));
    });
    await expect(staging).rejects.toThrow('cut off');
    await written;
    expect(await keysOf(services)).toEqual([]);
  });

  test('bytes that storage has lost are mended by arriving again', async () => {
    const services = await testServices(await settings());
    const { key, sha256 } = await keep(services, 'lost');
    await services.store.remove(key);
    await keep(services, 'lost');
    expect(await text(await services.blobs.read(sha256))).toBe('lost');
  });
});
