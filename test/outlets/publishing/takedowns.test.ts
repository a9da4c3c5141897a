import { appendFileSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { tagged } from '../../processing/media/reading.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { stepOf } from '../../support/instance.ts';
import { startMailbox } from '../../support/mailbox.ts';
import { picture, scene } from '../../support/pictures.ts';
import { ServedLibrary } from '../../support/served-library.ts';
import { obstruct } from './sites.ts';

const { smtp, mail } = await startMailbox();

onEachSetUp((environment) => {
  const millrace = new ServedLibrary();
  const tokens = {};
  let width = 100;

  beforeAll(async () => {
    const config = {
      filing: [{ folder: '/{brand}' }],
      approval: [{ when: { metadata: { auto: true } }, auto: true }],
      publish: {
        site: { type: 'folder', path: 'site' },
      },
      delivery: { access: 'public' },
      steps: { publish: { retries: 0, delay: '50ms' } },
      notifications: { smtp, operators: 'ops@example.com', digestEvery: '100ms' },
    };
    await millrace.start({ config, env: await environment() });
    for (const [name, group] of [
      ['legal1', 'legal'],
      ['legal2', 'legal'],
      ['brand', 'brand'],
    ])
      tokens[name] = await millrace.addUser(name, { role: 'approver', groups: [group] });
    for (const role of ['viewer', 'contributor'])
      tokens[role] = await millrace.addUser(role, { role });
  });

  const as = (name, method, route, json) =>
    millrace.request(method, `/api${route}`, { token: tokens[name], json });
  const fileOf = (asset) => path.join(millrace.folder, 'site', asset.path);
  const whenOut = (asset) =>
    millrace.until(`${asset.path} to be out`, () => existsSync(fileOf(asset)));
  const whenDown = (asset) =>
    millrace.until(`${asset.path} to be down`, () => !existsSync(fileOf(asset)));
  const takedownHealth = async () =>
    (await millrace.request('GET', '/health')).body.checks.find(({ name }) => name === 'takedowns');
  const problems = async () => (await millrace.library.verify()).problems;

  async function published(brand, bytes = picture({ width: width++ }), name = 'a.jpg') {
    const sent = await millrace.upload(name, bytes, { metadata: { brand, auto: true } });
    return millrace.when(sent, (asset) => stepOf(asset, 'publish').state === 'done');
  }

  test.each([
    ['deleted', ({ id }) => millrace.request('DELETE', `/api/assets/${id}`)],
    ['withdrawn', ({ id }) => millrace.post(`/assets/${id}/withdraw`)],
    [
      'expired',
      ({ id }) =>
        millrace.request('PATCH', `/api/assets/${id}/metadata`, {
          json: { set: { expiresAt: '2020-01-01' } },
        }),
    ],
  ])(
    'the removal of a %s asset is retried until it succeeds, and is reported meanwhile',
    async (kind, takeDown) => {
      const asset = await published(kind);
      const mend = obstruct(fileOf(asset));
      await takeDown(asset);
      await millrace.until('the alert', () =>
        mail.some(
          ({ subject, text }) =>
            subject.includes('still public') && text.includes(asset.id) && text.includes('ELOOP'),
        ),
      );
      expect(JSON.stringify(await millrace.get(`/assets/${asset.id}`))).toMatch(
        /still public on site.*ELOOP/,
      );
      if (kind === 'deleted')
        expect((await millrace.post(`/assets/${asset.id}/purge`)).status).toBe(204);
      expect((await millrace.get('/failures')).items).toEqual([
        { step: 'publish', assets: 1, cause: expect.stringMatching(/^still public: ELOOP/) },
      ]);
      expect(await takedownHealth()).toMatchObject({
        status: 'critical',
        detail: expect.stringContaining('1 on site'),
      });
      expect(await problems()).toContainEqual(
        expect.objectContaining({ kind: 'still-public', assetIds: [asset.id] }),
      );

      mend();
      await whenDown(asset);
      await millrace.until(
        'the health check',
        async () => (await takedownHealth()).status === 'ok',
      );
      expect(mail.filter(({ text }) => text.includes(asset.id))).toHaveLength(1);
    },
  );

  test('a removal goes ahead though more than a window of others keep failing', async () => {
    const healthy = await published('healthy');
    const names = Array.from({ length: 55 }, (_, number) => `${number}.txt`);
    const files = Object.fromEntries(names.map((name) => [name, name]));
    const { body } = await millrace.send(files, { metadata: { brand: 'stuck', auto: true } });
    const last = await millrace.when(
      body.assets[54],
      (it) => stepOf(it, 'publish').state === 'done',
    );
    const mend = obstruct(fileOf(last));
    await millrace.post('/jobs', { action: 'delete', filter: { folder: '/stuck' } });
    await millrace.until('all to be reported', async () =>
      (await takedownHealth()).detail.includes('55 on site'),
    );
    await millrace.post(`/assets/${healthy.id}/withdraw`);
    await whenDown(healthy);
    mend();
    await millrace.until('the health check', async () => (await takedownHealth()).status === 'ok');
    expect(readdirSync(path.join(millrace.folder, 'site/stuck.aside'))).toEqual([]);
  });

  test('a removal does not wait for a publication that has yet to get its turn', async () => {
    const { library } = millrace;
    const asset = await published('queued');
    const working = library.activities;
    library.activities = { ...working, async publish() {} };
    await millrace.post('/jobs', { action: 'publish', filter: { ids: [asset.id] } });
    await millrace.settle().finally(() => (library.activities = working));
    expect((await millrace.get('/queue')).targets).toMatchObject([{ active: 1 }]);

    await millrace.post(`/assets/${asset.id}/withdraw`);
    await whenDown(asset);
  });

  test('a filter passes over a withdrawn asset, and a decision on it shows the reason', async () => {
    const asset = await published('recalled');
    // It is published in that folder, though an edit that waits for review has moved it.
    await as('contributor', 'PATCH', `/assets/${asset.id}/metadata`, { set: { brand: 'refiled' } });
    await millrace.when(asset, 'awaiting_approval');
    expect(
      (await millrace.cli(['withdraw', '--folder', '/recalled', '-m', 'No release'])).stdout,
    ).toContain('withdraw: 1 asset');
    await millrace.when(asset, 'awaiting_approval');
    await whenDown(asset);
    expect((await millrace.cli(['approve', '--folder', '/refiled'])).stdout).toMatch(
      /withdrawn by admin: "No release"[^]*0 assets; it did not apply to 1/,
    );

    await millrace.send(
      { 'a.jpg': await picture({ width: width++ }) },
      {},
      {},
      `/api/assets/${asset.id}/versions`,
    );
    expect((await millrace.when(asset, 'awaiting_approval')).withdrawal).toMatchObject({
      comment: 'No release',
    });
    expect((await millrace.cli(['approve', asset.id])).stderr).toContain('"No release"');
    await whenOut({ path: '/refiled/a.jpg' });
    expect((await millrace.get(`/assets/${asset.id}`)).withdrawal).toBeNull();
  });

  test('a hold takes down an asset and its copies, now and later, until its group lifts it', async () => {
    const bytes = tagged(await scene().jpeg().toBuffer(), '-XMP-exif:GPSLatitude=59.9');
    const [asset, copy] = [await published('held', bytes), await published('copy', bytes)];
    const smaller = await published('smaller', scene({ width: 450 }).jpeg().toBuffer());
    const asPublished = readFileSync(fileOf(asset));
    const { url } = (await millrace.post('/shares', { assetIds: [copy.id] })).body;
    const route = `/assets/${asset.id}`;
    const waysOut = async () => [
      (await fetch(`${url}/${copy.id}`)).status,
      (await millrace.request('GET', `/media/${copy.id}?width=64`)).status,
      (await as('viewer', 'GET', `/assets/${copy.id}/original`)).status,
      (await as('viewer', 'GET', '/assets?folder=/copy')).body.total,
    ];
    expect((await as('contributor', 'POST', `${route}/hold`, { reason: 'x' })).status).toBe(403);
    expect((await as('legal1', 'POST', `${route}/hold`, { reason: ' ' })).status).toBe(400);

    const held = await millrace.cli(['hold', '--folder', '/held', '-m', 'Claim 12'], {
      MILLRACE_TOKEN: tokens.legal1,
    });
    expect(held.stderr).toContain(`${smaller.id} (${smaller.path}) shows the same picture`);
    expect(await millrace.get(`/assets/${copy.id}`)).toMatchObject({
      status: 'held',
      holds: [{ by: 'legal1', reason: 'Claim 12' }],
    });
    expect(await waysOut()).toEqual([404, 404, 404, 0]);
    await Promise.all([whenDown(asset), whenDown(copy)]);
    expect(existsSync(fileOf(smaller))).toBe(true);

    const headers = { authorization: `Bearer ${tokens.contributor}` };
    const [sent] = (
      await millrace.send(
        { 'a.jpg': asPublished },
        { metadata: { brand: 'later', auto: true } },
        headers,
      )
    ).body.assets;
    expect(sent).toMatchObject({ status: 'held', holds: [] });
    await millrace.send(
      { 'a.jpg': await picture({ width: width++ }) },
      {},
      {},
      `/api${route}/versions`,
    );
    const [later] = await Promise.all(
      [sent, asset].map((each) =>
        millrace.when(each, (it) => stepOf(it, 'approve').state === 'running'),
      ),
    );
    expect((await millrace.post(`${route}/decision`, { decision: 'approve' })).status).toBe(409);
    const signal = { decision: 'approve', approver: 'legal1' };
    expect((await millrace.library.signal(later, signal)).status).toBe('held');
    expect((await millrace.get(`/assets/${later.id}/audit`)).items).toContainEqual(
      expect.objectContaining({ summary: expect.stringContaining('is on hold') }),
    );
    expect(
      JSON.stringify((await as('contributor', 'GET', `/assets/${later.id}/audit`)).body),
    ).not.toContain('Claim 12');
    await millrace.request('DELETE', `/api/assets/${copy.id}`);
    expect((await millrace.post(`/assets/${copy.id}/purge`)).status).toBe(409);
    await millrace.post(`/assets/${copy.id}/restore`);
    await millrace.cli(['publish', '--target', 'site', '--wait']);
    expect([asset, copy, later].filter((each) => existsSync(fileOf(each)))).toEqual([]);

    await as('brand', 'POST', `/assets/${later.id}/hold`, { reason: 'Off brand' });
    expect((await as('brand', 'DELETE', `/assets/${later.id}/hold`)).body.status).toBe('held');
    expect((await as('brand', 'DELETE', `${route}/hold`)).status).toBe(403);
    expect((await as('legal2', 'DELETE', `${route}/hold`)).status).toBe(202);
    await Promise.all([asset, copy, later].map((each) => whenOut(each)));
    expect(await waysOut()).toEqual([200, 200, 200, 1]);
  });

  test('a hold removes a file that another program has changed', async () => {
    const asset = await published('optimised');
    appendFileSync(fileOf(asset), '\0');
    await millrace.post(`/assets/${asset.id}/hold`, { reason: 'Claim 13' });
    await whenDown(asset);
  });

  test('verify lists a published file that the target lacks', async () => {
    const asset = await published('missing');
    rmSync(fileOf(asset));
    expect(await problems()).toContainEqual({
      kind: 'missing-file',
      assetIds: [asset.id],
      detail: expect.stringContaining('take it down again'),
    });
  });
});
