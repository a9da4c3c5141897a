import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { describe, expect, test } from '@jest/globals';
import { narrowest, releaseWindowOf } from '../../../src/assets/release/release-window.ts';
import { bucketTree } from '../../../src/outlets/publishing/targets/bucket.ts';
import { fileTreeTarget } from '../../../src/outlets/publishing/targets/file-tree.ts';
import { folderTree } from '../../../src/outlets/publishing/targets/folder.ts';
import { claimBlob } from '../../../src/storage/blobs/blobs.ts';
import { AWS_SETTINGS, describeWithS3, newBucket, testS3 } from '../../support/backends.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { testServices } from '../../support/services.ts';

function contract(create) {
  async function setUp() {
    const [services, { tree, plant }] = await Promise.all([testServices(), create()]);
    const target = fileTreeTarget(tree, { original: true, renditions: [], json: false });
    const keep = (text) =>
      services.blobs.staging(async (stage) => {
        const blob = await stage([Buffer.from(text)]);
        await services.catalog.write((tx) => claimBlob(tx, blob));
        return { sha256: blob.sha256, type: 'text/plain', arrival: 1 };
      });
    const publishing = { ...services, target: 't', requireCurrent: async () => {} };
    const reconcile = (assetId, at, content) =>
      target.reconcile({ ...publishing, assetId, wanted: at && { ...content, assetId, path: at } });
    const writeLate = (at, { sha256 }) =>
      tree.write({ path: at, sha256, open: () => services.blobs.read(sha256) }, true, {
        ...publishing,
        assetId: 'a',
      });
    return { tree, plant, reconcile, writeLate, one: await keep('one'), two: await keep('two') };
  }

  test('writes are idempotent, and what a frozen worker writes late is repaired', async () => {
    const { tree, reconcile, writeLate, one, two } = await setUp();
    expect([await reconcile('a', '/é/a.txt', one), await reconcile('a', '/é/a.txt', one)]).toEqual([
      'changed',
      'unchanged',
    ]);
    await reconcile('a', '/b.txt', two);
    await writeLate('/é/a.txt', one);
    await reconcile('a', '/b.txt', two);
    expect([await tree.hashAt('/é/a.txt'), await tree.hashAt('/b.txt')]).toEqual([
      undefined,
      two.sha256,
    ]);
  });

  test('a path passes from one asset to the next only once the first has left it', async () => {
    const { tree, reconcile, one } = await setUp();
    await reconcile('a', '/a.txt', one);
    await expect(reconcile('b', '/a.txt', one)).rejects.toThrow('waiting');
    await reconcile('a', undefined);
    await reconcile('b', '/a.txt', one);
    await reconcile('a', undefined);
    expect(await tree.hashAt('/a.txt')).toBe(one.sha256);
  });

  test("someone else's file at an asset's path is neither replaced nor removed", async () => {
    const { tree, plant, reconcile, two } = await setUp();
    await plant('a.txt', 'theirs');
    await expect(reconcile('a', '/a.txt', two)).rejects.toThrow('did not write');
    await reconcile('a', undefined);
    expect(await tree.hashAt('/a.txt')).toBeDefined();
  });
}

describe('in a folder', () =>
  contract(() => {
    const root = path.join(scratchFolder(), 'out');
    mkdirSync(root);
    return {
      tree: folderTree(root),
      plant: (name, text) => writeFileSync(path.join(root, name), text),
    };
  }));

describeWithS3('in a bucket', () =>
  contract(async () => {
    Object.assign(process.env, AWS_SETTINGS);
    const Bucket = await newBucket();
    const plant = (name, Body) =>
      testS3().send(new PutObjectCommand({ Bucket, Key: `out/${name}`, Body }));
    return { tree: bucketTree({ bucket: Bucket, prefix: '/out', maxAge: 1000 }), plant };
  }),
);

test('a bare date is the start of that day in the configured time zone', () => {
  const window = releaseWindowOf({ ExpiresAt: '2030-06-01', embargoUntil: '' }, 'Europe/Oslo');
  expect(window).toEqual({
    expiresAt: '2030-05-31T22:00:00.000Z',
    embargoUntil: null,
    blockedBy: null,
  });
  expect(narrowest(window, releaseWindowOf({ expiresAt: '2031-01-01' }, 'UTC'))).toEqual(window);
});
