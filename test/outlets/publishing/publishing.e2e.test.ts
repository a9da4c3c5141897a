import { once } from 'node:events';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { installedFile } from '../../../src/platform/installation.ts';
import { encoded, testWithFfmpeg } from '../../processing/media/ffmpeg.ts';
import { placed, showsLatitude } from '../../processing/media/placed.ts';
import { startFileServer } from '../../support/file-server.ts';
import { recordHistory } from '../../support/histories.ts';
import { end, Instance, stepOf } from '../../support/instance.ts';
import { startMailbox } from '../../support/mailbox.ts';
import { picture } from '../../support/pictures.ts';
import { obstruct, photo, publishingOf } from './sites.ts';

const millrace = new Instance();
const { at, filesIn, holds, approved, media } = publishingOf(millrace);
const { smtp, mail } = await startMailbox();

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
        slow: { type: 'folder', path: 'slow', folder: '/slow', perSecond: 0.001 },
      },
      delivery: { access: 'public', purge: cdnServer.url },
      steps: { publish: { delay: '200ms' } },
      approval: [{ when: { metadata: { auto: true } }, auto: true }],
      notifications: { smtp, operators: 'ops@example.com', digestEvery: '100ms' },
    },
  }),
);

const edit = ({ id }, set) =>
  millrace.request('PATCH', `/api/assets/${id}/metadata`, { json: { set } });
const isPublished = (asset) => stepOf(asset, 'publish')?.state === 'done';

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
  await holds('site', 'staging', []);
});

test('reprocessing that changes nothing publishes nothing', async () => {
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

test('a removal that fails is reported, and retried until it succeeds', async () => {
  const asset = await millrace.when(
    await approved('stuck.txt', { brand: 'South' }, 'd'),
    isPublished,
  );
  const file = at('site', asset.path);
  const mend = obstruct(file);
  await millrace.post(`/assets/${asset.id}/withdraw`);
  await millrace.until('the alert', () =>
    mail.some(({ subject, text }) => subject.includes('still public') && text.includes(asset.id)),
  );
  mend();
  await millrace.until('the removal', () => !existsSync(file));
});

test('a held asset is held in Temporal too, and a signal does not approve it', async () => {
  const asset = await millrace.when(await millrace.upload('held.txt', 'e'), 'awaiting_approval');
  await millrace.post(`/assets/${asset.id}/hold`, { reason: 'A claim' });
  const copy = await millrace.when(
    await millrace.upload('copy.txt', 'e', { metadata: { auto: true } }),
    (it) => stepOf(it, 'approve').state === 'running',
  );
  const workflow = millrace.workflowOf(copy);
  await millrace.until(
    'the workflow to wait too',
    async () => (await workflow.query('progress')).status === 'awaiting_approval',
  );
  await workflow.signal('decide', { decision: 'approve', approver: 'legal' });
  await millrace.until('the signal', async () =>
    (await millrace.get(`/assets/${copy.id}/audit`)).items.some(({ summary }) =>
      summary.includes('is on hold'),
    ),
  );
  expect((await workflow.describe()).searchAttributes.AssetStatus).toEqual(['held']);
});

test('a position reaches the export of an admin but no target or share, and an expiry is announced', async () => {
  const expiresAt = new Date(Date.now() + 86_400_000).toISOString();
  const original = await placed();
  const sent = await approved('placed.jpg', { brand: 'North', expiresAt }, original);
  const asset = await millrace.when(sent, isPublished);
  const copy = readFileSync(at('site', asset.path));
  expect([original, copy].map(showsLatitude)).toEqual([true, false]);
  const { url } = (await millrace.post('/shares', { assetIds: [asset.id] })).body;
  expect(Buffer.from(await (await fetch(`${url}/${asset.id}`)).arrayBuffer())).toEqual(copy);
  await millrace.cli(['export', 'export', '--folder', '/north']);
  expect(readFileSync(at('export', asset.path))).toEqual(original);
  await millrace.until('the event', async () =>
    (await millrace.get('/events?limit=200')).items.some(
      ({ type, subject }) => type === 'asset.expiring' && subject === asset.id,
    ),
  );
});

testWithFfmpeg('the workflow that finds a file to be a video also converts it', async () => {
  const movie = encoded(await picture({ format: 'png' }), '-t 0.3 -f mov');
  const asset = await millrace.when(await millrace.upload('a.mov', movie), 'awaiting_approval');
  expect(asset.workflowId).toMatch(/_run1$/);
  expect(asset.renditions).toContainEqual(
    expect.objectContaining({ name: 'video', type: 'video/mp4' }),
  );
});

test('a removal waits neither for the rate limit nor behind the backlog', async () => {
  const names = Array.from({ length: 6 }, (_, number) => `slow-${number}.txt`);
  const files = Object.fromEntries(names.map((name) => [name, name]));
  const { body } = await millrace.send(files, { metadata: { brand: 'slow', auto: true } });
  const assets = await Promise.all(body.assets.map((asset) => millrace.when(asset, 'approved')));
  const first = await millrace.until('one to get through', () =>
    assets.find((asset) => existsSync(at('slow', `${asset.path}.json`))),
  );
  // This queues the asset behind the others, for a turn that is over a quarter of an hour away.
  await millrace.cli(['publish', '--target', 'slow', '--folder', '/slow']);
  await millrace.post(`/assets/${first.id}/withdraw`);
  await millrace.until('the removal', () => !existsSync(at('slow', first.path)));
  expect(
    (await millrace.get('/queue')).targets.find(({ name }) => name === 'slow').active,
  ).toBeGreaterThan(0);
});
