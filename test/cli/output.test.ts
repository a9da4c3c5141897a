import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { jsonLines } from '../support/feeds.ts';
import { startFileServer } from '../support/file-server.ts';
import { ServedLibrary } from '../support/served-library.ts';

const millrace = new ServedLibrary();
const vendor = await startFileServer(({ url }, response) =>
  response.writeHead(url === '/lost.txt' ? 404 : 200).end(url),
);
beforeAll(() =>
  millrace.start({
    config: {
      approval: [{ when: { metadata: { brand: 'Strict' } }, approvers: 2 }],
      feeds: { vendor: { sources: ['vendor.jsonl'], approval: 'auto', missing: 'retire' } },
    },
  }),
);
afterAll(() => vendor.close());

const write = (name, text) => writeFileSync(path.join(millrace.folder, name), text);
const printed = async (...args) => (await millrace.cli(args)).stdout;
const waiting = async (name, fields) =>
  millrace.when(await millrace.upload(name, name, fields), 'awaiting_approval');

test('a review says how many approvals it has, and a deletion says deleted', async () => {
  const { id } = await waiting('two.txt', { metadata: { brand: 'Strict' } });
  expect(await printed('approve', id)).toContain('awaiting_approval (1 of 2)');
  expect(await printed('status', id)).toMatch(/Status +awaiting_approval \(1 of 2\)/);
  expect(await printed('delete', id)).toContain(`${id}  deleted`);
});

test('status shows what is still live while a change waits', async () => {
  const asset = await waiting('live.txt');
  await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
  await millrace.send({ 'live.txt': 'newer' }, {}, {}, `/api/assets/${asset.id}/versions`);
  await millrace.when(asset, (it) => it.version === 2 && it.status === 'awaiting_approval');
  expect(await printed('status', asset.id)).toMatch(/Live +version 1 at .*, as approved earlier/);
});

test('what is not an id is never taken for a folder', async () => {
  const asset = await waiting('kept.txt', { metadata: { brand: 'Kept', campaign: 'Spring' } });
  expect(asset.path).toBe('/kept/spring/kept.txt');
  for (const command of ['status', 'delete']) {
    expect(await millrace.cli([command, 'kept'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"kept" is not an asset id'),
    });
  }
  expect(await printed('delete', '--folder', '/kept')).toBe('delete: 1 asset\n');
});

test('only someone who may approve is told to', async () => {
  await millrace.post('/users', { name: 'agency', role: 'contributor' });
  const { token } = (await millrace.post('/tokens', { name: 'agency' })).body;
  write('hint.txt', 'hint');
  const upload = ['upload', 'hint.txt', '--wait'];
  const { stdout } = await millrace.cli(upload, { MILLRACE_TOKEN: token });
  expect(stdout).toContain('Next: millrace status');
  expect(await printed(...upload)).toContain('Next: millrace approve');
});

test('an import fails for a failed record, not a rejected one, and its counts add up', async () => {
  const record = (id) => ({ id, url: `${vendor.url}/${id}.txt` });
  const run = (records) => {
    write('vendor.jsonl', jsonLines(records));
    return millrace.cli(['import', 'vendor', '--wait']);
  };
  expect(await run([record('fine'), { id: 'no-url' }])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('2 records (1 created, 1 rejected)\n'),
  });
  expect(await run([record('lost')])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('1 record (1 failed); 1 asset retired\n'),
  });
});
