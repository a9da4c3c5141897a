import { createHash } from 'node:crypto';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { checkTargets } from '../../src/operations/maintenance/verify-targets.ts';
import { fileTreeTarget } from '../../src/outlets/publishing/targets/file-tree.ts';
import { openTree } from '../../src/outlets/publishing/targets/open-tree.ts';
import { onEachSetUp } from '../support/backends.ts';
import { startFileServer } from '../support/file-server.ts';
import { Library } from '../support/library.ts';
import { picture } from '../support/pictures.ts';
import { newSiteFor } from '../support/publisher.ts';

onEachSetUp((environment) => {
  const library = new Library();
  const cdn = { calls: [], status: 200 };
  let site, config;
  let width = 8;

  beforeAll(async () => {
    const env = await environment();
    site = await newSiteFor({ settings: env });
    cdn.server = await startFileServer(async (request, response) => {
      cdn.calls.push({ ...(await json(request)), token: request.headers.authorization });
      response.writeHead(cdn.status).end();
    });
    const purge = { url: cdn.server.url, headers: { authorization: 'Bearer cdn' } };
    config = {
      galleries: { by: 'sku', quietFor: '1m' },
      publish: { site: { ...site.settings, renditions: ['thumbnail'] } },
      delivery: { access: 'public', purge },
    };
    await library.open(config, env);
  });
  afterAll(() => cdn.server.close());

  const add = (metadata, name = `${width}.png`) =>
    library.approved(name, picture({ width: width++, format: 'png' }), { metadata });
  const get = (route, headers) =>
    library.request(null, 'GET', `/galleries/${route}`, undefined, headers);
  const idsOf = (items) => [...(items ?? [])].map(({ id }) => id);
  const listed = async (key) => idsOf((await get(key)).body.items);
  const manifest = async (name) =>
    JSON.parse((await site.read(`/_galleries/${name}.json`)) ?? '{}');
  const act = async ({ id }, action, body) => {
    await library.post('admin', `/assets/${id}/${action}`, body);
    await library.settle();
  };
  async function eventsFor(key) {
    const { items } = await library.get('/events?limit=200');
    const events = items.filter(
      ({ type, subject }) => type === 'gallery.changed' && subject === key,
    );
    return [...events].map(({ data }) => [...data.assetIds]);
  }
  async function pass(seconds) {
    library.passTime(seconds * 1000);
    await library.settle();
  }

  test('gallery.changed is sent once for a burst, and not for what nobody sees', async () => {
    const first = await add({ sku: 'BURST' });
    await pass(40);
    const second = await add({ sku: 'BURST' });
    await pass(40);
    expect(await eventsFor('BURST')).toEqual([]);
    await pass(30);
    await add({ sku: 'BURST', embargoUntil: '2999-01-01' });
    await pass(70);
    expect(await eventsFor('BURST')).toEqual([[first.id, second.id]]);

    const expiresAt = new Date(library.now() + 200_000).toISOString();
    await library.edit('admin', first, { expiresAt });
    await library.edit('admin', second, { sku: 'ELSEWHERE' });
    for (const seconds of [0, 70, 140, 70]) await pass(seconds);
    expect((await eventsFor('BURST')).slice(1)).toEqual([[first.id], []]);
  });

  test('a gallery has its public pictures in order, in its list, at its addresses and on a target', async () => {
    const last = await add({ sku: 'K-1', cost: 5 });
    const tenth = await add({ sku: ['K-1', 'K-2'], position: '10', title: 'Side' });
    const second = await add({ SKU: ' K-1', position: 2 });
    const first = await add({ sku: 'K-1', position: 'front', urlPosition: 1 });
    await add({ sku: 'k-1', position: 0 });
    await library.approved('notes.txt', 'no picture', { metadata: { sku: ['K-1', 'K-3'] } });
    await library.upload('admin', 'waits.png', picture(), { metadata: { sku: 'K-1' } });

    const { body, headers } = await get('K-1?width=64');
    expect(idsOf(body.items)).toEqual(idsOf([first, second, tenth, last]));
    expect(body.items[2]).toMatchObject({
      position: 10,
      url: `/media/${tenth.id}?width=64`,
      metadata: { title: 'Side' },
    });
    expect(JSON.stringify(body)).not.toContain('cost');
    expect((await get('K-1?width=64', { 'if-none-match': headers.etag })).status).toBe(304);
    expect(await listed('K-2')).toEqual([tenth.id]);
    expect((await sharp((await get('K-1/2')).body).metadata()).width).toBe(second.width);
    const statuses = ['K-1/5', 'K-1/0', 'K-1/x', 'K-1?dpr=9', 'K-3', '%00'].map((it) => get(it));
    expect((await Promise.all(statuses)).map(({ status }) => status)).toEqual([
      404, 400, 400, 400, 404, 404,
    ]);

    const { key, items } = await manifest('K-1');
    expect([key, ...idsOf(items)]).toEqual(['K-1', ...idsOf(body.items)]);
    expect(items[0]).toMatchObject({
      path: first.path,
      renditions: { thumbnail: `${first.path}.thumbnail.webp` },
    });
    expect((await library.get(`/assets/${last.id}`)).galleries).toEqual(['K-1']);
    const [shown] = (await library.get(`/assets/${last.id}/galleries`)).items;
    expect([shown.meta, ...idsOf(shown.assets)]).toEqual(['sku:K-1', ...idsOf(body.items)]);

    await library.post('admin', `/assets/${first.id}/withdraw`);
    expect((await sharp((await get('K-1/1')).body).metadata()).width).toBe(second.width);
    await act(tenth, 'hold', { reason: 'A claim' });
    expect(idsOf((await manifest('K-1')).items)).toEqual([second.id, last.id]);
    expect(await site.read('/_galleries/K-2.json')).toBeUndefined();
    const report = { problems: [], notes: [] };
    await checkTargets(library.services, false, report);
    expect(report).toEqual({ problems: [], notes: [] });
  });

  test('a key cannot lead a manifest out of its folder, or over a file of someone else', async () => {
    const asset = await add({ sku: '../../x' });
    const name = `_${createHash('sha256').update('../../x').digest('hex')}`;
    expect(idsOf((await manifest(name)).items)).toEqual([asset.id]);

    await site.write('/_galleries/THEIRS.json', '[]');
    expect((await add({ sku: 'THEIRS' })).warnings.join()).toMatch('Millrace did not write');
    expect(await site.read('/_galleries/THEIRS.json')).toBe('[]');
  });

  test('a manifest is not written over that of a gallery whose key differs only in case', async () => {
    await add({ sku: 'CASE' });
    // This is what a file system that ignores case shows under the other name.
    const text = await site.read('/_galleries/CASE.json');
    await site.write('/_galleries/case.json', text);
    expect((await add({ sku: 'case' })).warnings.join()).toMatch('manifest of the gallery CASE');
    expect(await site.read('/_galleries/case.json')).toBe(text);
  });

  /** Does `work` while the target's tree has other methods. */
  async function withTree(methods, work) {
    const { targets, config } = library.services;
    const [target, settings] = [targets.get('site'), config.publish.get('site')];
    const tree = await openTree(settings);
    targets.set('site', fileTreeTarget({ ...tree, ...methods(tree) }, settings));
    await work().finally(() => targets.set('site', target));
  }

  test('a takedown removes the files even if the manifest cannot be written', async () => {
    const [gone, other] = [await add({ sku: 'FULL' }), await add({ sku: 'FULL' })];
    const write = () => Promise.reject(new Error('The disk is full.'));
    await withTree(
      () => ({ write }),
      () => expect(act(gone, 'withdraw')).rejects.toThrow('The disk is full'),
    );
    expect(await site.read(gone.path)).toBeUndefined();
    await act(gone, 'retry');
    expect(idsOf((await manifest('FULL')).items)).toEqual([other.id]);
  });

  test('a manifest is written once to a store that changes its headers', async () => {
    let writes = 0;
    const methods = (tree) => ({
      hasOldHeaders: async () => writes < 5,
      write(file, ...rest) {
        if (file.path.startsWith('/_galleries/')) writes++;
        return tree.write(file, ...rest);
      },
    });
    await withTree(methods, () => add({ sku: 'HEADERS' }));
    expect(writes).toBe(1);
  });

  test('at no step of publishing, moving or removing does a manifest name a missing file', async () => {
    const target = library.services.targets.get('site');
    const missing = [];
    let looks = 0;
    const look = async () => {
      for (const { path, renditions } of (await manifest('STEPS')).items ?? [])
        for (const file of [path, renditions.thumbnail])
          if (looks++ >= 0 && (await site.read(file)) === undefined) missing.push(file);
    };
    // A target asks whether it is current just before each change that it makes.
    library.services.targets.set('site', {
      reconcile: (publishing) =>
        target.reconcile({
          ...publishing,
          requireCurrent: () => look().then(publishing.requireCurrent),
        }),
    });
    const [one, other] = [await add({ sku: 'STEPS' }), await add({ sku: 'STEPS' })];
    for (const { id } of [one, other])
      await library.post('admin', `/assets/${id}/move`, { folder: '/moved' });
    await library.settle();
    expect((await manifest('STEPS')).items.map(({ path }) => path.split('/')[1])).toEqual([
      'moved',
      'moved',
    ]);
    await act(one, 'withdraw');
    library.services.targets.set('site', target);
    expect([missing, looks > 0]).toEqual([[], true]);
  });

  test('publications that write one manifest at once leave it whole', async () => {
    const assets = [];
    for (let position = 1; position <= 5; position++)
      assets.push(await add({ sku: 'BEFORE', position }));
    for (const asset of assets) await library.edit('admin', asset, { sku: 'TOGETHER' });
    const { attempt } = library;
    const running = [];
    library.attempt = async (...input) => void running.push(attempt.apply(library, input));
    await library.settle().finally(() => delete library.attempt);
    await Promise.all(running);
    expect(running.length).toBeGreaterThanOrEqual(assets.length);
    expect(idsOf((await manifest('TOGETHER')).items)).toEqual(idsOf(assets));
    expect(await manifest('BEFORE')).toEqual({});
  });

  test('the CDN is told of a change, and an asset is still public until it has been told of a takedown', async () => {
    cdn.calls = [];
    await add({});
    expect(cdn.calls).toEqual([]);
    const asset = await add({ sku: 'C 1' });
    expect((await get('C%201/1')).headers).toMatchObject({
      'cache-control': 'public, max-age=300, s-maxage=2592000',
      'cache-tag': `${asset.id},gallery-C%201`,
      'surrogate-key': `${asset.id} gallery-C%201`,
    });
    await library.edit('admin', asset, {
      sku: 'C-2',
      expiresAt: new Date(library.now() + 1e6).toISOString(),
    });
    await library.settle();
    const tags = [asset.id, 'gallery-C%201', 'gallery-C-2'];
    expect(cdn.calls.at(-1)).toEqual({ tags, token: 'Bearer cdn' });
    expect((await get('C-2')).headers['cache-control']).toMatch(/s-maxage=9\d\d$/);

    cdn.status = 503;
    await library.edit('admin', asset, { title: 'Retitled' });
    await expect(library.settle()).rejects.toThrow('503');
    const failures = async () => (await library.get('/failures')).items;
    expect((await failures()).filter(({ isRetrying }) => isRetrying)).toMatchObject([
      { step: 'publish', cause: expect.stringContaining('503') },
    ]);
    expect((await library.get('/queue')).retrying).toBe(1);

    cdn.status = 403;
    await expect(act(asset, 'withdraw')).rejects.toThrow('403');
    expect((await library.view(asset)).warnings.join()).toMatch('still public on delivery.purge');
    expect((await failures()).map(({ cause }) => cause)).toContainEqual(
      expect.stringMatching(/^still public.*403/),
    );
    cdn.status = 200;
    await act(asset, 'retry');
    expect((await library.view(asset)).warnings.join()).not.toMatch('still public');
  });

  test('a key with half a character makes no gallery, and a long one has a short tag', async () => {
    const long = '猫'.repeat(100);
    const asset = await add({ sku: ['AB\ud83d', long] });
    await pass(70);
    expect((await library.view(asset)).galleries).toEqual([long]);
    const tag = `gallery-${createHash('sha256').update(long).digest('hex')}`;
    expect((await get(encodeURIComponent(long))).headers['cache-tag']).toBe(tag);
    await act(asset, 'withdraw');
    expect(cdn.calls.at(-1).tags).toEqual([asset.id, tag]);
  });

  test('a new subscriber with a filter is told when the last asset that it matches leaves', async () => {
    const assets = [await add({ sku: 'MINE', brand: 'North' }), await add({ sku: 'THEIRS' })];
    await pass(70);
    const shop = { url: cdn.server.url, secret: 'whsec_c2hvcA==', types: ['gallery.changed'] };
    await library.open({ ...config, events: { shop: { ...shop, metadata: { brand: 'North' } } } });
    for (const asset of assets) await act(asset, 'withdraw');
    await pass(70);
    const queued = await library.services.catalog.db
      .selectFrom('deliveries')
      .innerJoin('journal', 'journal.position', 'deliveries.position')
      .select('subject')
      .execute();
    await library.open(config);
    expect(queued).toEqual([{ subject: 'MINE' }]);
  });

  test('a field that is no longer public leaves the list, the manifest and the CDN', async () => {
    await add({ sku: 'FIELDS', title: 'Secret' });
    cdn.calls = [];
    await library.apply({ ...config, publicFields: ['copyright'] });
    await library.settle();
    expect(JSON.stringify([(await get('FIELDS')).body, await manifest('FIELDS')])).not.toMatch(
      'Secret',
    );
    expect(cdn.calls.flatMap(({ tags }) => tags)).toContain('gallery-FIELDS');
  });

  test('new rules regroup what is already out', async () => {
    const asset = await add({ sku: 'OLD', model: 'NEW' });
    await pass(70);
    const { plan } = await library.apply({ ...config, galleries: { by: 'model' } });
    expect(plan.counts.regrouped).toBeGreaterThan(0);
    await library.settle();
    await pass(10);
    expect([await listed('OLD'), await listed('NEW')]).toEqual([[], [asset.id]]);
    expect([await manifest('OLD'), idsOf((await manifest('NEW')).items)]).toEqual([{}, [asset.id]]);
    expect(cdn.calls).toContainEqual(
      expect.objectContaining({ tags: [asset.id, 'gallery-OLD', 'gallery-NEW'] }),
    );
  });
});
