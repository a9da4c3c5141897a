import { rmSync, utimesSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { DeleteObjectCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { afterAll, describe, expect, test } from '@jest/globals';
import { claimBlob } from '../../../src/storage/blobs/blobs.ts';
import { AWS_SETTINGS, describeWithS3, newBucket, testS3 } from '../../support/backends.ts';
import { TestFeed } from '../../support/feeds.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { onEachEngine } from '../../support/services.ts';

const NAME = '50% é.jpg';

/** The file keeps its modification time, as it does when it is unpacked from an archive. */
function inFolder() {
  const files = scratchFolder();
  const file = path.join(files, NAME);
  const put = (content) => writeFile(file, content).then(() => utimesSync(file, 1e9, 1e9));
  return { files, put, remove: () => rmSync(file) };
}

let s3;
afterAll(() => s3?.destroy());

async function inBucket() {
  Object.assign(process.env, AWS_SETTINGS);
  s3 ??= testS3();
  const object = { Bucket: await newBucket(), Key: `drop/.originals/${NAME}` };
  return {
    files: `s3://${object.Bucket}/drop`,
    url: `.originals/${NAME}`,
    put: (Body) => s3.send(new PutObjectCommand({ ...object, Body })),
    remove: () => s3.send(new DeleteObjectCommand(object)),
  };
}

onEachEngine((services) => {
  function declare(open) {
    /** A feed with one record, whose file has been imported. */
    async function imported(more) {
      const { files, url = NAME, put, remove } = await open();
      const it = new TestFeed(services, { sources: ['a.jsonl'], files, ignore: ['exported'] });
      let runs = 0;
      async function outcome(changed) {
        it.write('a.jsonl', [{ id: 1, url, exported: runs++, ...more, ...changed }]);
        return Object.keys((await it.run()).counts).find((count) => count !== 'records');
      }
      const { db } = services.catalog;
      const asset = db.selectFrom('assets').select('id').where('space', '=', it.name);
      await put('first');
      await outcome();
      // In place of the `fetch` step.
      await services.blobs.staging(async (stage) => {
        const blob = await stage([Buffer.from('first')]);
        await services.catalog.write(async (tx) => {
          const kept = await claimBlob(tx, blob).then(() => ({
            sha256: blob.sha256,
            bytes: blob.bytes,
          }));
          await tx.db.updateTable('versions').set(kept).where('assetId', 'in', asset).execute();
        });
      });
      /** The first release stored no more than the date and the URL's hash. */
      async function downgrade() {
        const { id, contentRevision } = await asset.select('contentRevision').executeTakeFirst();
        const old = contentRevision.split(' ').slice(0, 2).join(' ');
        await db
          .updateTable('assets')
          .set({ contentRevision: old, rawRecordHash: 1 })
          .where('id', '=', id)
          .execute();
      }
      const receivedAt = (time) =>
        db
          .updateTable('versions')
          .set({ receivedAt: time })
          .where('assetId', 'in', asset)
          .execute();
      return { put, remove, outcome, downgrade, receivedAt };
    }

    test.each([{}, { modified: '2030-01-02' }])(
      'a replaced file is noticed once (%j)',
      async (more) => {
        const { put, outcome } = await imported(more);
        expect(await outcome()).toBe('unchanged');
        await put('other');
        expect([await outcome(), await outcome()]).toEqual(['replaced', 'unchanged']);
      },
    );

    test('the same bytes again, or a file that is away for a while, change nothing', async () => {
      const { put, remove, outcome } = await imported();
      await put('first');
      expect(await outcome()).toBe('unchanged');
      await remove();
      expect(await outcome()).toBe('unchanged');
      await put('first');
      expect([await outcome(), await outcome({ title: 'New' })]).toEqual(['unchanged', 'updated']);
    });

    test("a record's hash decides alone", async () => {
      const { put, outcome } = await imported({ hash: 'h' });
      await put('other');
      expect([await outcome(), await outcome({ hash: 'i' })]).toEqual(['unchanged', 'replaced']);
    });

    test('after an upgrade, only a file that differs from its asset is a change', async () => {
      const { put, outcome, downgrade, receivedAt } = await imported();
      for (const time of ['2100-01-01T00:00:00.000Z', '2000-01-01T00:00:00.000Z']) {
        await downgrade();
        await receivedAt(time);
        expect(await outcome()).toBe('unchanged');
      }
      await downgrade();
      await put('other');
      expect(await outcome()).toBe('replaced');
    });
  }
  describe('in a folder', () => declare(inFolder));
  describeWithS3('in a bucket', () => declare(inBucket));
});
