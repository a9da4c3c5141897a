import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startFileServer } from '../../support/file-server.ts';
import { Instance, stepOf } from '../../support/instance.ts';

const millrace = new Instance();
const contents = new Map();
const files = await startFileServer((request, response) => {
  response.writeHead(contents.has(request.url) ? 200 : 404).end(contents.get(request.url));
});
beforeAll(() => millrace.start());
afterAll(() => files.close());

const isSettledDown = (asset) => asset.incoming === null && asset.status !== 'processing';

/** Announces a file under its name as the external id, and waits for all that comes of it. */
async function deliver(name, text, metadata) {
  contents.set(`/${name}`, text);
  const sent = await millrace.announce({ url: `${files.url}/${name}`, externalId: name, metadata });
  return millrace.when(sent, isSettledDown);
}

test('twenty concurrent deliveries of one webhook make one asset and one workflow', async () => {
  contents.set('/once.txt', 'once');
  const data = { url: `${files.url}/once.txt` };
  const replies = await Promise.all(
    Array.from({ length: 20 }, () => millrace.webhook(data, { id: 'msg_1' })),
  );
  expect(new Set(replies.map(({ status, body }) => `${status} ${body.assets[0].id}`)).size).toBe(1);
  const asset = await millrace.when(replies[0].body.assets[0], 'awaiting_approval');
  expect((await millrace.get('/assets?q=once')).total).toBe(1);
  const count = async () =>
    (await millrace.temporal.workflow.count(`AssetId = '${asset.id}'`)).count;
  expect(await millrace.until('Temporal to list it', count)).toBe(1);
});

test('for a known externalId: the same, new metadata, then new bytes', async () => {
  const spring = { brand: 'Northwater', campaign: 'Spring' };
  const first = await deliver('known.txt', 'first', spring);
  await millrace.post(`/assets/${first.id}/decision`, { decision: 'approve' });
  const approved = await millrace.get(`/assets/${first.id}`);

  const same = await deliver('known.txt', 'first', { campaign: 'Spring', brand: 'Northwater' });
  expect({ ...same, updatedAt: null }).toEqual({ ...approved, updatedAt: null });

  // A sender cannot approve, so what was approved stays live until someone has looked.
  const refiled = await deliver('known.txt', 'first', { ...spring, campaign: 'Autumn' });
  expect(refiled).toMatchObject({
    id: first.id,
    version: 1,
    status: 'awaiting_approval',
    path: '/northwater/autumn/known.txt',
    decisions: [],
    live: { version: 1, path: '/northwater/spring/known.txt' },
  });

  // A run that is replaced before Temporal has it never gets a workflow.
  const workflow = await millrace.startedWorkflowOf(refiled);
  const replaced = await deliver('known.txt', 'second');
  expect(replaced).toMatchObject({
    id: first.id,
    version: 2,
    path: refiled.path,
    live: refiled.live,
  });
  expect(String(await millrace.get(`/assets/${first.id}/original`))).toBe('second');
  expect(await workflow.result()).toBe('superseded');

  const stale = await millrace.post(`/assets/${first.id}/decision`, {
    decision: 'approve',
    version: 1,
  });
  expect(stale.status).toBe(409);
  const fresh = await millrace.post(`/assets/${first.id}/decision`, {
    decision: 'approve',
    version: 2,
  });
  expect(fresh.body.live).toMatchObject({ version: 2, path: refiled.path });
});

test('uploads share external ids with webhooks, and a rejection outlasts new metadata', async () => {
  const first = await deliver('shared.txt', 'same');
  await millrace.post(`/assets/${first.id}/decision`, { decision: 'reject' });
  const fields = { externalId: 'shared.txt', metadata: { title: 'Again' } };
  expect(await millrace.upload('shared.txt', 'same', fields)).toMatchObject({
    id: first.id,
    version: 1,
    status: 'rejected',
    metadata: { title: 'Again' },
  });
  const second = await millrace.upload('shared.txt', 'other', fields);
  expect(await millrace.when(second, 'awaiting_approval')).toMatchObject({
    id: first.id,
    version: 2,
  });
});

test('a newer URL that cannot be fetched leaves the asset as it was, and can be retried', async () => {
  const first = await deliver('mended.txt', 'first');
  await millrace.announce({
    url: `${files.url}/mended-2.txt?key=secret`,
    externalId: 'mended.txt',
  });
  const asset = await millrace.when(first, ({ incoming }) => incoming?.status === 'failed');
  expect(asset).toMatchObject({ version: 1, status: 'awaiting_approval' });
  expect(asset.warnings).toContainEqual(expect.stringMatching(/newer delivery.*404/));
  expect(JSON.stringify(asset)).not.toContain('secret');

  contents.set('/mended-2.txt?key=secret', 'second');
  await millrace.post(`/assets/${first.id}/retry`);
  expect((await millrace.when(first, isSettledDown)).version).toBe(2);
});

test('a first version that was never fetched takes the next delivery', async () => {
  const sent = await millrace.announce({ url: `${files.url}/gone`, externalId: 'late.txt' });
  await millrace.when(sent, 'failed');
  const asset = await deliver('late.txt', 'here');
  expect(asset).toMatchObject({ id: sent.id, version: 1, status: 'awaiting_approval' });
  expect(stepOf(asset, 'fetch').error).toBeNull();
});
