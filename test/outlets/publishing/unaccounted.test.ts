import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { describe, expect, test } from '@jest/globals';
import { createTarget } from '../../../activities/plumbing/worker-services.ts';
import { unaccountedFiles } from '../../../src/outlets/publishing/compare-files.ts';
import { AWS_SETTINGS, describeWithS3, newBucket, testS3 } from '../../support/backends.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { receiveText, testServices } from '../../support/services.ts';

function contract(create) {
  test("what another catalog published is found, and the user's own files are not", async () => {
    const { place, plant } = await create();
    const site = { ...place, original: true, renditions: ['thumbnail'], json: true };
    const target = await createTarget(site);
    const [restored, lost] = [await testServices(), await testServices()];
    restored.config.publish.set('site', site).set('twin', site);

    async function publish(services, at, name = 'site') {
      const { assetId } = await receiveText(services, at);
      const version = await services.catalog.db
        .selectFrom('versions')
        .selectAll()
        .where('assetId', '=', assetId)
        .executeTakeFirst();
      const wanted = {
        ...version,
        version: 1,
        path: at,
        type: 'text/plain',
        terms: [],
        metadata: {},
      };
      await target.reconcile({ ...services, target: name, assetId, wanted, requireCurrent() {} });
      return assetId;
    }
    async function found(quick) {
      const files = {};
      for await (const file of unaccountedFiles(restored, ['site', site], quick)) {
        files[file.path] = file.assetId;
      }
      return files;
    }

    await publish(restored, '/known.txt');
    await publish(restored, '/of-the-twin.txt', 'twin');
    const changed = await publish(restored, '/changed.txt');
    await plant('index.html', 'theirs');
    await plant('index.html.json', '{ "id": 1 }');
    await plant('empty.json', Buffer.alloc(0));
    expect(await found(false)).toEqual({});

    const later = await publish(lost, '/é/later.txt');
    await plant('é/later.txt.thumbnail.webp', 'a rendition');
    await plant('changed.txt', 'a later version');
    const ofLater = {
      '/é/later.txt': later,
      '/é/later.txt.json': later,
      '/é/later.txt.thumbnail.webp': later,
    };
    expect(await found(true)).toEqual(ofLater);
    expect(await found(false)).toEqual({ ...ofLater, '/changed.txt': changed });
  });
}

describe('in a folder', () =>
  contract(() => {
    const root = path.join(scratchFolder(), 'out');
    mkdirSync(root);
    return {
      place: { type: 'folder', path: root },
      plant: (name, text) => writeFileSync(path.join(root, name), text),
    };
  }));

describeWithS3('in a bucket', () =>
  contract(async () => {
    Object.assign(process.env, AWS_SETTINGS);
    const Bucket = await newBucket();
    const plant = (name, Body) =>
      testS3().send(new PutObjectCommand({ Bucket, Key: `out/${name}`, Body }));
    return { place: { type: 's3', bucket: Bucket, prefix: 'out', maxAge: 1000 }, plant };
  }),
);
