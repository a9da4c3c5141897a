import { readdirSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import { claimBlob } from '../../src/storage/blobs.ts';
import { testServices } from '../support/services.ts';

function filesOf({ settings }) {
  const folder = path.join(settings.MILLRACE_DATA, 'blobs');
  return readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
}

function keep({ blobs, catalog }, content) {
  return blobs.staging(async (stage) => {
    const blob = await stage([Buffer.from(content)]);
    await catalog.write((tx) => claimBlob(tx, blob));
    return blob;
  });
}

test('the same bytes arriving at once all succeed, and are kept once', async () => {
  const services = await testServices();
  const [blob] = await Promise.all([1, 2, 3].map(() => keep(services, 'same')));
  expect(filesOf(services)).toHaveLength(1);
  expect(await text(await services.blobs.read(blob.sha256))).toBe('same');
});

test('what a dead process left is collected once it has expired, and cannot be claimed', async () => {
  const services = await testServices();
  const { blobs, catalog } = services;
  await keep(services, 'kept');
  const abandoned = await new Promise((resolve) => {
    void blobs.staging((stage) => new Promise(() => resolve(stage([Buffer.from('abandoned')]))));
  });

  await blobs.collectAbandoned();
  expect(filesOf(services)).toHaveLength(2);
  await catalog.db.updateTable('reservations').set({ expiresAt: '2000-01-01' }).execute();
  await blobs.collectAbandoned();
  expect(filesOf(services)).toHaveLength(1);
  await expect(catalog.write((tx) => claimBlob(tx, abandoned))).rejects.toThrow('send it again');
});
