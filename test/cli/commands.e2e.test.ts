import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { Instance } from '../support/instance.ts';
import { zipOf } from '../support/zips.ts';

const millrace = new Instance();
beforeAll(() => millrace.start());

function write(name, text) {
  mkdirSync(path.dirname(path.join(millrace.folder, name)), { recursive: true });
  writeFileSync(path.join(millrace.folder, name), text);
}

test('a folder is uploaded as one batch, followed, and approved', async () => {
  write('shoot/a "quoted" 船.txt', 'one');
  write('shoot/deeper/b.txt', 'two');
  write('shoot/.DS_Store', 'litter');
  symlinkSync('..', path.join(millrace.folder, 'shoot/deeper/loop'));
  const meta = ['brand=Northwater', 'campaign=A=B', 'keywords=x', 'keywords=y'].flatMap((it) => [
    '--meta',
    it,
  ]);
  const upload = await millrace.cli(['upload', 'shoot', ...meta, '--wait', '--json']);
  expect(upload).toMatchObject({ code: 0, stderr: expect.stringContaining('100%') });
  const { batchId, assets } = JSON.parse(upload.stdout);
  const metadata = { campaign: 'A=B', keywords: ['x', 'y'] };
  expect(assets).toMatchObject([
    { name: 'a "quoted" 船.txt', status: 'awaiting_approval', batchId, metadata },
    { name: 'b.txt', status: 'awaiting_approval', batchId },
  ]);

  await millrace.cli(['reject', assets[0].id, '--comment', 'Wrong \x1b[2J shoot']);
  expect((await millrace.cli(['approve', '--batch', batchId])).code).toBe(0);
  expect(await millrace.workflowOf(assets[1]).result()).toBe('approved');
  expect((await millrace.cli(['status', '--batch', batchId])).stdout).toContain(
    '2 of 2 processed (1 approved, 1 rejected)',
  );
  expect((await millrace.cli(['status', assets[0].id])).stdout).toMatch(
    /reject by admin, via cli, at .*: Wrong {2}\[2J shoot/,
  );
  expect(await millrace.cli(['approve', assets[0].id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already rejected'),
  });
});

test.each([
  [['withdraw', '--folder', '/a', '--folder', '/b'], 'only once'],
  [['reprocess', '01a2d691-8c68-70f8-b3d0-4fb7915ea745', '--wait'], 'There is no asset'],
])('%j fails, and does not act on a part', async (command, message) => {
  expect(await millrace.cli(command)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
});

test('one bad file fails the command, but not the other files', async () => {
  write('mixed/empty.txt', '');
  write('mixed/full.txt', 'three');
  const { code, stdout } = await millrace.cli(['upload', 'mixed', '--json']);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    assets: [{ name: 'full.txt' }],
    refused: [{ error: '"empty.txt" is empty.' }],
  });
});

test('a ZIP stays whole unless it is to be unpacked, and a damaged one sends nothing', async () => {
  const files = { 'a/Gru\u0308n.txt': 'green', 'b/inner.zip': zipOf({ c: 'c' }), '.DS_Store': 'x' };
  write('delivery.zip', zipOf({ ...files, 'a/Gru\u0308n.xmp': '<x:xmpmeta/>', 'b/empty.txt': '' }));
  write('damaged.zip', zipOf([['lost.txt', 'text', { crc: 1 }]]));
  const upload = (...args) =>
    millrace.cli(['upload', 'delivery.zip', '--json', ...args], {
      MILLRACE_CACHE: millrace.folder,
    });
  expect(JSON.parse((await upload()).stdout).assets).toMatchObject([{ name: 'delivery.zip' }]);
  const { batchId, ...sent } = JSON.parse((await upload('--unpack')).stdout);
  expect(sent).toMatchObject({
    assets: ['Grün.txt', 'inner.zip'].map((name) => ({ name, batchId })),
    refused: [{ file: 'delivery.zip/b/empty.txt' }],
  });
  expect(await upload('damaged.zip', '--unpack')).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('lost.txt: its checksum is wrong'),
  });
  expect(readdirSync(path.join(millrace.folder, 'unpacked'))).toEqual([]);
});

test.each([
  [['upload', 'nowhere'], {}, /nowhere does not exist/],
  [['approve'], {}, /either ids, or a filter/],
  [['delete', '--batch', ''], {}, /must not be empty/],
  [['status'], { MILLRACE_TOKEN: 'wrong' }, /token is unknown/],
  [['status'], { MILLRACE_PORT: 'http' }, /MILLRACE_PORT: expected a port/],
  [['doctor'], { MILLRACE_WEBHOOK_SECRET: 'mysecret1' }, /MILLRACE_WEBHOOK_SECRET: expected/],
  [['server'], {}, /in use.*MILLRACE_PORT/],
])('%j with %j fails and says why', async (args, env, cause) => {
  expect(await millrace.cli(args, env)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(cause),
  });
});
