import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { extract } from 'tar';
import { installedFile } from '../../src/platform/installation.ts';
import { findFreePort } from '../../src/platform/ports.ts';
import { describeWithBoth, runSql, sharedBackends, testS3 } from '../support/backends.ts';
import { Instance, stepOf } from '../support/instance.ts';

// What each release stored, as `make-fixtures.js` packed it. Add each new release, and remove none.
const RELEASES = ['0.1.0', '0.2.0'];

describe.each(RELEASES)('what %s stored', (release) => {
  describe("in a data folder, with Temporal's open workflows", () => {
    carriesOn(`${release}-embedded`, true, async (millrace, config) => {
      const env = { MILLRACE_TEMPORAL_PORT: String(await findFreePort(1000)) };
      await millrace.start({ config, env, roles: ['dev'] });
    });
  });

  describeWithBoth('in Postgres and S3, beside an empty Temporal', () => {
    carriesOn(`${release}-shared`, false, async (millrace, config) => {
      const env = await sharedBackends();
      await runSql(
        env.DATABASE_URL,
        readFileSync(path.join(millrace.folder, 'catalog.sql'), 'utf8'),
      );
      const [s3, Bucket] = [testS3(), new URL(env.MILLRACE_STORAGE).host];
      const objects = path.join(millrace.folder, 'bucket');
      for (const entry of readdirSync(objects, { recursive: true, withFileTypes: true })) {
        const file = path.join(entry.parentPath, entry.name);
        if (!entry.isFile()) continue;
        await s3.send(
          new PutObjectCommand({
            Bucket,
            Key: path.relative(objects, file),
            Body: readFileSync(file),
          }),
        );
      }
      s3.destroy();
      await millrace.start({ config: { ...config, queuePrefix: millrace.queuePrefix }, env });
    });
  });
});

function carriesOn(fixture, keepsWorkflows, start) {
  const millrace = new Instance();
  const assets = {};
  const isPublished = (brand, name) =>
    existsSync(path.join(millrace.folder, `public/${brand}/spring/${name}.jpg`));

  beforeAll(async () => {
    await extract({ file: installedFile(`test/upgrade/${fixture}.tgz`), cwd: millrace.folder });
    const stored = JSON.parse(readFileSync(path.join(millrace.folder, 'millrace.yaml')));
    await start(millrace, { ...stored, queuePrefix: 'millrace', sweepEvery: '2s' });
    for (const asset of (await millrace.get('/assets')).items)
      assets[path.parse(asset.name).name] = asset;
  });

  test('assets that were queued, at any stage, are processed', async () => {
    for (const name of ['scheduled', 'started', 'accepted']) {
      const asset = await millrace.when(assets[name], 'awaiting_approval');
      expect(asset).toMatchObject({ path: `/plain/spring/${name}.jpg`, width: 64 });
      if (keepsWorkflows) expect(asset.workflowId).toMatch(/_run1$/);
    }
  });

  test('one that waited can be approved by a signal, and no step is run again', async () => {
    const current = await millrace.when(
      assets.waiting,
      ({ workflowId }) => keepsWorkflows || workflowId.endsWith('_run2'),
    );
    const workflow = await millrace.startedWorkflowOf(current);
    await workflow.signal('decide', { decision: 'approve', approver: 'second' });
    expect(await workflow.result()).toBe('approved');
    await millrace.until('its file', () => isPublished('plain', 'waiting'));
    expect(stepOf(await millrace.get(`/assets/${current.id}`), 'enrich').attempts).toBe(1);
  });

  test('one that was half approved needs only its second approval', async () => {
    const half = assets['half-approved'];
    expect(half).toMatchObject({ approvalsNeeded: 2, decisions: [{ approver: 'first' }] });
    await millrace.post(`/assets/${half.id}/decision`, { decision: 'approve' });
    await millrace.until('its file', () => isPublished('strict', 'half-approved'));
  });

  test('the import that was under way is finished, and its records are known afterwards', async () => {
    const finished = async ({ id }) => {
      const isDone = async () => (await millrace.get(`/imports/${id}`)).state === 'done';
      await millrace.until('the import', isDone);
      return (await millrace.get(`/imports/${id}`)).counts;
    };
    const [open] = (await millrace.get('/imports')).items;
    expect(await finished(open)).toMatchObject({ records: 3, updated: 3 });
    const { body: next } = await millrace.post('/feeds/vendor/imports', {});
    expect(await finished(next)).toMatchObject({ records: 3, unchanged: 3 });
  });

  test('the job that was open is finished, and what was published can be taken down', async () => {
    const isDone = async () =>
      (await millrace.get('/jobs')).items.every(({ state }) => state === 'done');
    await millrace.until('the jobs', isDone);
    expect((await millrace.get('/jobs')).items).toMatchObject([
      { changed: 1, workflowId: expect.stringMatching(/_run1$/) },
      { changed: 1 },
    ]);
    expect(isPublished('plain', 'published')).toBe(true);
    await millrace.post(`/assets/${assets.published.id}/withdraw`, {});
    await millrace.until('the takedown', () => !isPublished('plain', 'published'));
  });

  test('every asset is found by word and status, and nothing is missing from storage', async () => {
    const found = async (status) => (await millrace.get(`/assets?q=spring&status=${status}`)).total;
    expect([await found('approved'), await found('awaiting_approval')]).toEqual([2, 4]);
    await millrace.until('verify to pass', async () => (await millrace.cli(['verify'])).code === 0);
  });
}
