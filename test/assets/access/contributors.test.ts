import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startFileServer } from '../../support/file-server.ts';
import { stepOf } from '../../support/instance.ts';
import { ServedLibrary } from '../../support/served-library.ts';

const millrace = new ServedLibrary();
const vendor = await startFileServer((_, response) => response.end('from the vendor'));
let token;

beforeAll(async () => {
  await millrace.start({
    config: { feeds: { vendor: { sources: ['v.jsonl'], approval: 'auto' } } },
  });
  await millrace.post('/users', { name: 'agency', role: 'contributor' });
  ({ token } = (await millrace.post('/tokens', { name: 'agency' })).body);
});
afterAll(() => vendor.close());

const read = ({ id }, route) => millrace.request('GET', `/api/assets/${id}${route}`, { token });
const decide = ({ id }, decision, comment) =>
  millrace.post(`/assets/${id}/decision`, { decision, comment });
const atRest = (asset) =>
  millrace.when(
    asset,
    (it) => it.status === 'awaiting_approval' || stepOf(it, 'approve').state === 'done',
  );

async function edit(asset, json, as = token) {
  await millrace.request('PATCH', `/api/assets/${asset.id}/metadata`, { json, token: as });
  return atRest(asset);
}

async function sendVersion(asset, bytes, as = token) {
  const headers = { authorization: `Bearer ${as}` };
  await millrace.send({ 'next.txt': bytes }, {}, headers, `/api/assets/${asset.id}/versions`);
  return atRest(asset);
}

async function live(name) {
  const asset = await atRest(await millrace.upload(name, name));
  await decide(asset, 'approve');
  return asset;
}

test("a feed's automatic approval is for nobody else's edits or bytes", async () => {
  const records = ['edited', 'replaced'].map((id) =>
    JSON.stringify({ id, url: `${vendor.url}/${id}.txt` }),
  );
  writeFileSync(path.join(millrace.folder, 'v.jsonl'), records.join('\n'));
  await millrace.post('/feeds/vendor/imports');
  const [one, other] = await millrace.until('the import', async () => {
    const { items } = await millrace.get('/assets?feed=vendor&status=approved');
    return items.length === 2 && items;
  });
  expect((await edit(one, { set: { title: 'Unreviewed' } })).status).toBe('awaiting_approval');
  expect((await sendVersion(other, 'unreviewed')).status).toBe('awaiting_approval');
});

test("a contributor's expiry waits for review, and once it is rejected the next edit leaves it behind", async () => {
  const asset = await live('kept.txt');
  expect(await edit(asset, { set: { expiresAt: '2020-01-01' } })).toMatchObject({
    status: 'awaiting_approval',
    live: { isReleased: true },
  });
  await decide(asset, 'reject');
  const edited = await edit(asset, { set: { title: 'Kept' } }, millrace.token);
  expect(edited).toMatchObject({ status: 'approved', live: { isReleased: true } });
  expect(edited.metadata).not.toHaveProperty('expiresAt');
});

test("an approver's expiry holds at once, though a newer version waits", async () => {
  const asset = await live('expiring.txt');
  await sendVersion(asset, 'newer', millrace.token);
  await millrace.request('PATCH', `/api/assets/${asset.id}/metadata`, {
    json: { set: { expiresAt: '2020-01-01' } },
  });
  expect((await millrace.get(`/assets/${asset.id}`)).live.isReleased).toBe(false);
});

test('sending a version opens no rejected one, nor what was said of it', async () => {
  const asset = await atRest(await millrace.upload('draft.txt', 'a rejected draft'));
  await decide(asset, 'reject', 'Not cleared by legal');
  await decide(await sendVersion(asset, 'cleared', millrace.token), 'approve');
  await sendVersion(asset, 'from the agency');

  expect((await read(asset, '/versions')).body.items.map(({ version }) => version)).toEqual([3, 2]);
  expect((await read(asset, '/original?version=1')).status).toBe(404);
  expect(
    (await millrace.post(`/assets/${asset.id}/versions/1/restore`, undefined, token)).status,
  ).toBe(404);
  const { items } = (await read(asset, '/audit')).body;
  expect(new Set(items.map(({ detail }) => detail.version))).toEqual(new Set([3]));
});
