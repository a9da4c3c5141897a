import { randomUUID } from 'node:crypto';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { unzipSync } from 'fflate';
import { picture } from '../../support/pictures.ts';
import { ServedLibrary } from '../../support/served-library.ts';

const millrace = new ServedLibrary();
const USERS = {
  viewer: { role: 'viewer' },
  contributor: { role: 'contributor' },
  approver: { role: 'approver' },
  'north-viewer': { role: 'viewer', folders: ['/North'] },
  agency: { role: 'contributor', folders: ['/north'] },
  'north-approver': { role: 'approver', folders: ['/north'] },
};
const tokens = {};
const assets = {};
const [first, second] = await Promise.all(['red', 'blue'].map((color) => picture({ color })));

const as = (name, method, route, json) =>
  millrace.request(method, `/api${route}`, { token: tokens[name], json });
const send = (name, files, fields, route) =>
  millrace.send(files, fields, { authorization: `Bearer ${tokens[name]}` }, route);

async function waiting(uploader, name, brand, bytes = first) {
  const { body } = await send(
    uploader,
    { [`${name}.jpg`]: bytes },
    { metadata: { brand, cost: 12, title: '<i>Title' }, batchId: 'all' },
  );
  return (assets[name] = await millrace.when(body.assets[0], 'awaiting_approval'));
}
const approve = ({ id }) => as('admin', 'POST', `/assets/${id}/decision`, { decision: 'approve' });

beforeAll(async () => {
  await millrace.start({
    config: {
      filing: [{ folder: '/{brand}' }],
      hub: { uploadForm: [{ name: 'brand', required: true }] },
    },
  });
  tokens.admin = millrace.token;
  for (const [name, grant] of Object.entries(USERS)) {
    await millrace.post('/users', { name, ...grant });
    tokens[name] = (await millrace.post('/tokens', { name })).body.token;
  }
  await approve(await waiting('admin', 'southLive', 'South'));
  await Promise.all([
    waiting('admin', 'northLive', 'North').then(approve),
    waiting('contributor', 'southOwn', 'South'),
    waiting('agency', 'northOwn', 'North'),
    waiting('admin', 'northernWaiting', 'Northern'),
  ]);
  // Newer bytes and words, which only those who review may see.
  await send(
    'admin',
    { 'unapproved.jpg': second },
    { metadata: { campaign: 'Secret' } },
    `/api/assets/${assets.northLive.id}/versions`,
  );
  await millrace.when(assets.northLive, 'awaiting_approval');
});

describe.each([
  ['viewer', ['northLive', 'southLive']],
  ['contributor', ['northLive', 'southLive', 'southOwn']],
  ['approver', ['northLive', 'northOwn', 'northernWaiting', 'southLive', 'southOwn']],
  ['north-viewer', ['northLive']],
  ['agency', ['northLive', 'northOwn']],
  ['north-approver', ['northLive', 'northOwn']],
])('%s', (name, visible) => {
  const reviews = USERS[name].role === 'approver';

  test('sees just these in lists, counts and facets', async () => {
    const { items, total } = (await as(name, 'GET', '/assets')).body;
    expect(items.map(({ id }) => id).sort()).toEqual(visible.map((each) => assets[each].id).sort());
    expect([total, (await as(name, 'GET', '/assets?meta=cost:12&batch=all')).body.total]).toEqual([
      visible.length,
      visible.length,
    ]);
    const { facets } = (await as(name, 'GET', '/facets')).body;
    expect(facets.find(({ key }) => key === 'type').values[0].count).toBe(visible.length);
    expect(JSON.stringify([items, facets]).includes('Secret')).toBe(reviews);
    expect((await as(name, 'GET', '/assets?q=secret')).body.total).toBe(reviews ? 1 : 0);
    expect(
      items.every(({ duplicateOf }) => !duplicateOf || items.some(({ id }) => id === duplicateOf)),
    ).toBe(true);
  });

  test('and no other on any route of an asset', async () => {
    for (const [key, { id }] of Object.entries(assets)) {
      for (const route of [
        '',
        '/original',
        '/renditions/thumbnail',
        '/metadata',
        '/versions',
        '/audit',
        '/galleries',
      ]) {
        const { status } = await as(name, 'GET', `/assets/${id}${route}`);
        expect([key, route, status]).toEqual([key, route, visible.includes(key) ? 200 : 404]);
      }
      if (visible.includes(key)) continue;
      const changes = [
        ['PATCH', 'metadata', { set: { a: 1 } }],
        ['POST', 'decision', { decision: 'reject' }],
        ['POST', 'withdraw'],
        ['POST', 'versions/1/restore'],
      ];
      for (const [method, route, json] of changes)
        expect([403, 404]).toContain(
          (await as(name, method, `/assets/${id}/${route}`, json)).status,
        );
    }
    const live = `/assets/${assets.northLive.id}`;
    expect((await as(name, 'GET', `${live}/original`)).body.equals(reviews ? second : first)).toBe(
      true,
    );
    expect((await as(name, 'GET', `${live}/renditions/preview?version=2`)).status).toBe(
      reviews ? 200 : 404,
    );
  });
});

test('every route needs the least role that is listed here, and any other needs an admin', async () => {
  const LEAST = {
    viewer:
      /^POST \/me\/password$|^GET \/(openapi.json|closure|facets|tagging|collections|export.zip|assets(\/x(\/(original|sidecar|export|renditions\/x|embedding|metadata|audit|versions|galleries))?)?)$/,
    contributor:
      /^(POST \/(uploads.*|assets\/x\/(versions.*|resubmit|retry))|PATCH \/assets\/x\/metadata|GET \/(batches\/x|processing)|\w+ \/(shares|collections|jobs).*)$/,
    approver:
      /^(POST \/folders\/move|POST \/assets\/x\/(decision|proof|withdraw|reopen|move|spot-check)|GET \/spot-checks(\/x)?|\w+ \/assets\/x\/hold|\w+ \/terms.*|GET \/(taxonomy|unmapped-tags|assets\/(by-path|x\/changes)))$/,
  };
  const { paths } = await millrace.get('/openapi.json');
  const routes = Object.entries(paths)
    .filter(([path]) => path.startsWith('/api/'))
    .flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => [
        method.toUpperCase(),
        path.slice(4).replace(/\{[^}]+\}/g, 'x'),
      ]),
    );
  expect(routes.length).toBeGreaterThan(40);
  expect(routes.map((each) => each.join(' '))).toEqual(
    expect.arrayContaining([
      'GET /terms',
      'GET /rules',
      'POST /collections/x/add',
      'POST /collections/x/remove',
    ]),
  );
  const wrong = [];
  for (const [method, route] of routes) {
    const real = route.replace('/assets/x', `/assets/${randomUUID()}`);
    expect((await millrace.request(method, `/api${real}`, { token: null })).status).toBe(401);
    let isAllowed = false;
    for (const [role, pattern] of Object.entries(LEAST)) {
      isAllowed ||= pattern.test(`${method} ${route}`);
      const { status } = await as(role, method, real);
      if ((status !== 403) !== isAllowed) wrong.push(`${role} ${method} ${route}: ${status}`);
    }
  }
  expect(wrong).toEqual([]);
});

test("an agency's uploads and edits stay inside its folders", async () => {
  expect((await send('agency', { 'a.txt': 'a' })).body.detail).toBe('Fill in: brand.');
  const stray = await waiting('agency', 'stray', 'South', second);
  expect(stray.path).toBe('/north/stray.jpg');
  await as('agency', 'PATCH', `/assets/${assets.northOwn.id}/metadata`, {
    set: { brand: 'South' },
  });
  expect((await millrace.when(assets.northOwn, 'awaiting_approval')).path).toBe(
    assets.northOwn.path,
  );

  await millrace.upload('theirs.txt', 'theirs', { externalId: 'theirs' });
  const taken = await send(
    'agency',
    { 'a.txt': 'a' },
    { externalId: 'theirs', metadata: { brand: 'North' } },
  );
  expect(taken.status).toBe(403);
  const existing = (name, brand) =>
    as(name, 'POST', '/uploads/existing', {
      names: ['Stray.JPG', 'southLive.jpg'],
      metadata: { brand },
    });
  expect((await existing('agency', 'South')).body.items).toMatchObject([
    { name: 'Stray.JPG', id: stray.id, candidates: [{ id: stray.id }] },
  ]);
});

test('nobody but an admin approves their own upload, or decides under another name', async () => {
  const { id } = await waiting('approver', 'own', 'West');
  expect(
    (await as('approver', 'POST', `/assets/${id}/decision`, { decision: 'approve' })).status,
  ).toBe(403);
  const { body } = await as('approver', 'POST', `/assets/${id}/decision`, {
    decision: 'reject',
    approver: 'admin',
  });
  expect(body.decisions).toMatchObject([{ approver: 'approver' }]);
});

test("a share shows what is approved and public, and a contributor's edit waits for review", async () => {
  const { northLive, southLive, southOwn } = assets;
  const share = (name, json) => as(name, 'POST', '/shares', json);
  expect((await share('contributor', { assetIds: [southOwn.id] })).status).toBe(409);
  expect((await share('agency', { assetIds: [southLive.id] })).status).toBe(409);
  const { id, url } = (await share('contributor', { assetIds: [northLive.id, southLive.id] })).body;

  await as('contributor', 'PATCH', `/assets/${southLive.id}/metadata`, {
    set: { title: 'Unreviewed' },
    tags: ['kayak'],
  });
  expect(await millrace.when(southLive, 'awaiting_approval')).toMatchObject({
    tags: [{ source: 'person' }],
  });
  const page = await (await fetch(url)).text();
  expect(page).toContain('&#60;i&#62;Title');
  expect(page).not.toMatch(/Unreviewed|cost|unapproved/);

  const part = await fetch(`${url}/${northLive.id}`, { headers: { range: 'bytes=2-5' } });
  expect([part.status, Buffer.from(await part.arrayBuffer())]).toEqual([206, first.subarray(2, 6)]);
  expect((await fetch(`${url}/${southOwn.id}`)).status).toBe(404);
  const zipped = async () =>
    unzipSync(new Uint8Array(await (await fetch(`${url}/all.zip`)).arrayBuffer()));
  expect(Buffer.from((await zipped())['north/northlive.jpg']).equals(first)).toBe(true);

  await as('approver', 'POST', `/assets/${southLive.id}/withdraw`);
  expect(Object.keys(await zipped())).toEqual(['north/northlive.jpg']);
  expect((await as('agency', 'DELETE', `/shares/${id}`)).status).toBe(404);
  await as('contributor', 'DELETE', `/shares/${id}`);
  expect((await fetch(url)).status).toBe(404);
});

test('a share can have a password and an end', async () => {
  const { id } = assets.northLive;
  const { url } = (await millrace.post('/shares', { assetIds: [id], password: 'open sesame' }))
    .body;
  const enter = (password) =>
    fetch(url, { method: 'POST', body: new URLSearchParams({ password }), redirect: 'manual' });
  expect([
    (await fetch(url)).status,
    (await fetch(`${url}/${id}`)).status,
    (await enter('wrong')).status,
  ]).toEqual([401, 403, 401]);
  const [cookie] = (await enter('open sesame')).headers.getSetCookie()[0].split(';');
  expect((await fetch(`${url}/${id}/preview`, { headers: { cookie } })).status).toBe(200);

  const expiresAt = new Date(Date.now() + 60_000);
  const brief = (await millrace.post('/shares', { assetIds: [id], expiresAt })).body;
  expect((await fetch(brief.url)).status).toBe(200);
  millrace.library.passTime(60_000);
  expect((await fetch(brief.url)).status).toBe(404);
});

test('an earlier version can be restored, as a new one', async () => {
  const { id } = assets.northLive;
  expect((await as('approver', 'POST', `/assets/${id}/versions/1/restore`)).body).toMatchObject({
    version: 3,
    sha256: assets.northLive.sha256,
  });
  expect(
    (await millrace.get(`/assets/${id}/versions`)).items.map(({ status }) => status).slice(1),
  ).toEqual(['cancelled', 'approved']);
});
