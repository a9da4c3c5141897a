import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { installedFile } from '../../../src/platform/installation.ts';
import { startFileServer } from '../../support/file-server.ts';
import { recordHistory } from '../../support/histories.ts';
import { end, Instance, stepOf } from '../../support/instance.ts';
import { picture } from '../../support/pictures.ts';

const millrace = new Instance();
const photo = await picture({ width: 400, height: 200 });
const at = (...levels) => path.join(millrace.folder, ...levels);

const cdn = { status: 200, purged: [] };
const cdnServer = await startFileServer(({ headers }, response) => {
  if (cdn.status === 200) cdn.purged.push(...headers['surrogate-key'].split(' '));
  response.writeHead(cdn.status).end();
});
afterAll(() => cdnServer.close());

beforeAll(() =>
  millrace.start({
    config: {
      filing: [{ folder: '/{brand}' }],
      publish: {
        site: {
          type: 'folder',
          path: 'site',
          renditions: ['thumbnail'],
          folder: ['/north', '/south'],
        },
        flaky: { type: 'folder', path: 'mount/out', json: false, metadata: { flaky: '*' } },
        later: { type: 'folder', path: 'later', json: false, defer: true, folder: '/later' },
      },
      delivery: { access: 'public', purge: cdnServer.url },
      steps: { publish: { delay: '200ms' } },
    },
  }),
);

function filesIn(target, containing = '') {
  const entries = existsSync(at(target))
    ? readdirSync(at(target), { recursive: true, withFileTypes: true })
    : [];
  return entries
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(at(target), path.join(entry.parentPath, entry.name)))
    .filter((name) => name.includes(containing))
    .sort();
}

const holds = (target, containing, names) =>
  millrace.until(
    `${target} to hold ${names}`,
    () => filesIn(target, containing).join() === names.join(),
  );

async function approved(name, metadata, bytes = photo) {
  const asset = await millrace.when(
    await millrace.upload(name, bytes, { metadata, externalId: name }),
    'awaiting_approval',
  );
  await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
  return asset;
}

const edit = ({ id }, set) =>
  millrace.request('PATCH', `/api/assets/${id}/metadata`, { json: { set } });
const media = (route, headers) =>
  millrace.request('GET', `/media${route}`, { token: null, headers });

test('a target follows an asset: out, moved, replaced and withdrawn', async () => {
  const asset = await approved('kayak.jpg', { brand: 'North', title: 'Kayak', cost: 12 });
  const trio = (folder) =>
    ['', '.json', '.thumbnail.webp'].map((end) => `${folder}/kayak.jpg${end}`);
  await holds('site', '', trio('north'));
  expect(readFileSync(at('site/north/kayak.jpg')).equals(photo)).toBe(true);
  expect(JSON.parse(readFileSync(at('site/north/kayak.jpg.json'))).metadata).toEqual({
    title: 'Kayak',
    terms: [],
  });
  await millrace.when(asset, (it) => stepOf(it, 'publish').state === 'done');
  const workflow = millrace.workflowOf({ workflowId: `publish-site_${asset.id}_run1` });
  await workflow.result();
  await recordHistory('published', workflow);

  await edit(asset, { brand: 'South' });
  await holds('site', '', trio('south'));
  expect(existsSync(at('site/north'))).toBe(false);

  const newer = await picture({ width: 300, height: 300, color: 'blue' });
  await millrace.when(
    await millrace.upload('kayak.jpg', newer, { externalId: 'kayak.jpg' }),
    'awaiting_approval',
  );
  expect(await sharp((await media(`/${asset.id}?width=100`)).body).metadata()).toMatchObject({
    height: 50,
  });
  expect(readFileSync(at('site/south/kayak.jpg')).equals(photo)).toBe(true);
  await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
  await millrace.until('the new version', () =>
    readFileSync(at('site/south/kayak.jpg')).equals(newer),
  );

  await millrace.cli(['withdraw', asset.id, '-m', 'Rights']);
  expect((await media('/south/kayak.jpg')).status).toBe(404);
  await holds('site', '', []);
  expect((await millrace.when(asset, 'awaiting_approval')).live).toBeNull();
  expect((await millrace.cli(['audit', asset.id])).stdout).toMatch(
    /admin +received[^]*admin +updated +brand[^]*admin +withdrawn +Rights/,
  );
});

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

test('a takedown is still public until the CDN has been purged', async () => {
  const asset = await millrace.when(await approved('cached.jpg', { brand: 'Shop' }), 'approved');
  cdn.status = 403;
  await millrace.post(`/assets/${asset.id}/withdraw`);
  await millrace.when(asset, ({ warnings }) =>
    /still public on delivery.purge.*403/.test(warnings),
  );
  cdn.status = 200;
  await millrace.when(asset, ({ warnings }) => !/still public/.test(warnings));
  expect(cdn.purged).toContain(asset.id);
});

test('an embargo lifts and an asset expires on time, and an unreadable date blocks release', async () => {
  const blocked = await approved('blocked.txt', { brand: 'North', expiresAt: 'end of May' }, 'a');
  const timed = await approved('timed.jpg', { brand: 'North', embargoUntil: '2999-01-01' });
  expect((await media(`/${timed.id}`)).status).toBe(404);
  const soon = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
  await edit(timed, { embargoUntil: soon(3) });
  await millrace.until('the release', () => filesIn('site', 'timed').length === 3);
  await edit(timed, { expiresAt: soon(3) });
  await millrace.when(timed, 'expired');
  expect((await media(`/${timed.id}`)).status).toBe(404);
  await holds('site', '', []);
  expect(await millrace.get(`/assets/${blocked.id}`)).toMatchObject({
    live: { isReleased: false },
    warnings: expect.arrayContaining([expect.stringMatching(/until expiresAt is corrected/)]),
  });
});

test('a target that was down catches up to the final state, and holds up no other', async () => {
  writeFileSync(at('mount'), 'not a folder');
  const asset = await approved('outage.txt', { brand: 'North', flaky: 'yes' }, 'b');
  await millrace.when(asset, (it) => stepOf(it, 'publish').error?.startsWith('flaky'));
  await edit(asset, { brand: 'South' });
  await holds('site', 'outage', ['south/outage.txt', 'south/outage.txt.json']);
  rmSync(at('mount'));
  await holds('mount/out', '', ['south/outage.txt']);
  await millrace.when(asset, (it) => stepOf(it, 'publish').state === 'done');

  renameSync(at('mount'), at('unmounted'));
  await millrace.post(`/assets/${asset.id}/withdraw`);
  await millrace.until('the outage to be noticed', () =>
    millrace.worker.output.includes('Mount the folder'),
  );
  renameSync(at('unmounted'), at('mount'));
  await holds('mount/out', '', []);
  await holds('site', '', []);
});

test('a path that is in the way fails its asset, which is retried by its cause', async () => {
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
    async () => (await millrace.get('/queue')).targets[2].deferred === 2,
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

test('a worker killed in mid-publish leaves no partial file', async () => {
  await end(millrace.worker, 'SIGTERM');
  const worker = millrace.spawn(['publish'], {
    script: installedFile('test/support/stalling-worker.js'),
  });
  const stalled = once(worker, 'message');
  await approved('killed.txt', { brand: 'North' }, 'the whole file');
  await stalled;
  await millrace.until('half a file', () => filesIn('site', 'staging').length === 1);
  await end(worker, 'SIGKILL');
  expect(filesIn('site', 'killed')).toEqual([]);

  millrace.spawn(['worker']);
  await holds('site', 'killed', ['north/killed.txt', 'north/killed.txt.json']);
  expect(readFileSync(at('site/north/killed.txt'), 'utf8')).toBe('the whole file');
  expect(filesIn('site', 'staging')).toEqual([]);
});

test('reprocessing that changes nothing publishes nothing', async () => {
  const isPublished = (asset) => stepOf(asset, 'publish')?.state === 'done';
  const before = await millrace.when(await approved('same.jpg', { brand: 'North' }), isPublished);
  await millrace.post(`/assets/${before.id}/reprocess`, {});
  const rerun = await millrace.when(before, ({ workflowId }) => workflowId !== before.workflowId);
  expect(await (await millrace.startedWorkflowOf(rerun)).result()).toBe('approved');

  // Changes are followed in order, so any publishing of the first has begun once this is out.
  await millrace.when(await approved('next.jpg', { brand: 'North' }), isPublished);
  const after = await millrace.get(`/assets/${before.id}`);
  expect(stepOf(after, 'enrich').attempts).toBe(2);
  expect(after.metadata).toEqual(before.metadata);
  expect(stepOf(after, 'publish')).toEqual(stepOf(before, 'publish'));
  const second = millrace.workflowOf({ workflowId: `publish-site_${before.id}_run2` });
  await expect(second.describe()).rejects.toThrow(/not found/i);
});
