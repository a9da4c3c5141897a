import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { strFromU8, unzipSync } from 'fflate';
import sharp from 'sharp';
import { digestOf } from '../../src/platform/digest.ts';
import { join } from '../processing/media/binary.ts';
import { testWithFfmpeg } from '../processing/media/ffmpeg.ts';
import { box, pdfShowing, placed, placedVideo, showsLatitude } from '../processing/media/placed.ts';
import { describer, tagged } from '../processing/media/reading.ts';
import { onEachSetUp } from '../support/backends.ts';
import { stepOf } from '../support/instance.ts';
import { startMailbox } from '../support/mailbox.ts';
import { picture } from '../support/pictures.ts';
import { ServedLibrary } from '../support/served-library.ts';

const { smtp, mail } = await startMailbox();
const describeFile = describer();
const now = Date.now();
const inDays = (days) => new Date(now + days * 86_400_000).toISOString().slice(0, 10);

onEachSetUp((environment) => {
  const millrace = new ServedLibrary();
  const tokens = { admin: millrace.token };
  let width = 400;

  beforeAll(async () => {
    const module = path.join(millrace.folder, 'proofs.mjs');
    const [proof, moving] = ['proof.pdf', 'moving.avif'].map((name) => ({
      file: path.join(millrace.folder, name),
    }));
    const reply = JSON.stringify({ renditions: { proof, moving } });
    writeFileSync(module, `export default () => (${reply});`);
    const config = {
      customSteps: {
        proofs: { after: 'enrich', module, when: { metadata: { brand: 'proofed' } } },
      },
      filing: [{ folder: '/{brand}' }],
      renditions: { shop: [{ when: { metadata: { size: 'small' } }, width: 50 }, { width: 200 }] },
      publish: {
        site: { type: 'folder', path: 'site', renditions: ['shop'] },
        archive: { type: 'folder', path: 'archive', keepPosition: true },
      },
      notifications: { smtp, approvers: 'review@example.com', digestEvery: '100ms' },
    };
    await millrace.start({ config, env: await environment() });
    for (const role of ['viewer', 'contributor'])
      tokens[role] = await millrace.addUser(role, { role });
  });

  const as = (name, method, route, json, headers) =>
    millrace.request(method, `/api${route}`, { token: tokens[name], json, headers });
  const edit = (name, { id }, set) => as(name, 'PATCH', `/assets/${id}/metadata`, { set });
  const read = (target, at) => readFileSync(path.join(millrace.folder, target, at));
  const download = async (url) => Buffer.from(await (await fetch(url)).arrayBuffer());
  const photo = async (...tags) =>
    tagged(await picture({ width: width++ }), '-XMP:Rights=Studio', ...tags);

  async function published(brand, bytes = photo(), metadata = {}) {
    const asset = await millrace.upload('a.jpg', bytes, { metadata: { brand, ...metadata } });
    await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
    return millrace.when(asset, (it) => stepOf(it, 'publish').state === 'done');
  }

  test('a position leaves through no target or share, unless a setting asks for it', async () => {
    const original = await photo('-XMP-exif:GPSLatitude=59.9', '-XMP-exif:GPSLongitude=10.7');
    const asset = await published('placed', original);
    const copy = read('site', asset.path);
    expect((await describeFile(copy)).embedded).toEqual({ copyright: 'Studio' });
    const sha256 = await digestOf('sha256', [copy]);
    expect(JSON.parse(read('site', `${asset.path}.json`))).toMatchObject({
      sha256,
      bytes: copy.length,
    });

    const { url } = (await millrace.post('/shares', { assetIds: [asset.id] })).body;
    expect(await download(`${url}/${asset.id}`)).toEqual(copy);
    expect(Buffer.from(unzipSync(await download(`${url}/all.zip`))[asset.path.slice(1)])).toEqual(
      copy,
    );
    expect(read('archive', asset.path)).toEqual(original);
    expect(await millrace.get(`/assets/${asset.id}/original`)).toEqual(original);

    const blobs = async () => (await millrace.library.verify()).blobs;
    // The original, its copy without the position, and the copy of `shop` that has the rights.
    expect(await blobs()).toBe(3 + asset.renditions.length);
    await millrace.request('DELETE', `/api/assets/${asset.id}`);
    await millrace.post(`/assets/${asset.id}/purge`);
    expect(await blobs()).toBe(0);
  });

  test('a viewer gets what a share gives, by every route, and is told of that file', async () => {
    const asset = await published('viewed', await placed());
    const copy = read('site', asset.path);
    expect(showsLatitude(copy)).toBe(false);
    const facts = { sha256: await digestOf('sha256', [copy]), bytes: copy.length };
    const get = async (route) => (await as('viewer', 'GET', route)).body;
    const told = [
      await get(`/assets/${asset.id}`),
      (await get('/assets?folder=/viewed')).items[0],
      (await get(`/assets/${asset.id}/versions`)).items[0],
    ];
    expect(told).toMatchObject([facts, facts, { bytes: facts.bytes }]);
    const entity = await get(`/assets${asset.path}.json`);
    expect(entity.properties.metadata['dam:size']).toBe(facts.bytes);
    expect(JSON.stringify([told, entity])).not.toMatch(/latitude/i);
    expect(await get(`/assets/${asset.id}/original`)).toEqual(copy);
    expect(showsLatitude(await get(`/assets/${asset.id}/original?withMetadata=true`))).toBe(false);

    const zip = unzipSync(await get('/export.zip?folder=/viewed'));
    expect(Buffer.from(zip[asset.path.slice(1)])).toEqual(copy);
    expect(JSON.parse(strFromU8(zip['millrace-manifest.jsonl']))).toMatchObject(facts);
    expect(Object.values(zip).some(showsLatitude)).toBe(false);
    const folder = path.join(millrace.folder, 'viewer');
    const env = { MILLRACE_TOKEN: tokens.viewer };
    expect((await millrace.cli(['export', folder, '--folder', '/viewed'], env)).code).toBe(0);
    expect(read('viewer', asset.path)).toEqual(copy);
  });

  test('a file that cannot be checked is withheld from a target, a share and a viewer', async () => {
    const sevenZip = join('7z', [0xbc, 0xaf, 0x27, 0x1c], Buffer.alloc(64));
    const asset = await millrace.upload('a.7z', sevenZip, { metadata: { brand: 'sealed' } });
    await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
    const failed = await millrace.when(asset, (it) => stepOf(it, 'publish').state === 'failed');
    expect(stepOf(failed, 'publish').error).toContain('could not be checked');
    expect(existsSync(path.join(millrace.folder, 'site', failed.path))).toBe(false);
    const { url } = (await millrace.post('/shares', { assetIds: [asset.id] })).body;
    expect((await fetch(`${url}/${asset.id}`)).status).toBe(409);
    expect((await as('viewer', 'GET', `/assets/${asset.id}/original`)).status).toBe(409);
    expect((await as('viewer', 'GET', `/assets/${asset.id}`)).body.sha256).toBe(null);
    const zip = unzipSync((await as('viewer', 'GET', '/export.zip?folder=/sealed')).body);
    expect(Object.values(zip).map((file) => JSON.parse(strFromU8(file)).error)).toEqual([
      expect.stringContaining('could not be checked'),
    ]);
  });

  testWithFfmpeg("no position leaves in a step's rendition or a converted video", async () => {
    const clip = await placedVideo('mp4');
    writeFileSync(path.join(millrace.folder, 'proof.pdf'), pdfShowing(await placed()));
    writeFileSync(
      path.join(millrace.folder, 'moving.avif'),
      join(await placed('avif'), box('mpvd', clip)),
    );
    const asset = await millrace.upload('a.mp4', clip, { metadata: { brand: 'proofed' } });
    await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
    await millrace.when(asset, 'approved');
    const { url } = (await millrace.post('/shares', { assetIds: [asset.id] })).body;
    for (const name of ['video', 'proof', 'moving']) {
      const shared = await fetch(`${url}/${asset.id}/renditions/${name}`);
      const viewed = await as('viewer', 'GET', `/assets/${asset.id}/renditions/${name}`);
      expect([name, shared.status, viewed.status]).toEqual([name, 200, 200]);
      expect([await shared.arrayBuffer(), viewed.body].some(showsLatitude)).toBe(false);
    }
  });

  test("a contributor's edit changes no live rendition until it is approved", async () => {
    const asset = await published('sized');
    const widths = async () => {
      const { body } = await millrace.post('/jobs', { action: 'publish', filter: {} });
      await millrace.settle();
      expect((await millrace.get(`/jobs/${body.id}`)).state).toBe('done');
      const file = `${asset.path}.shop.${asset.renditions
        .find(({ name }) => name === 'shop')
        .type.slice(6)
        .replace('jpeg', 'jpg')}`;
      const served = (await as('viewer', 'GET', `/assets/${asset.id}/renditions/shop`)).body;
      const { renditions } = (await as('viewer', 'GET', `/assets/${asset.id}`)).body;
      const sizes = [
        await sharp(read('site', file)).metadata(),
        await sharp(served).metadata(),
        renditions.find(({ name }) => name === 'shop'),
      ];
      return sizes.map((size) => size.width);
    };
    await edit('contributor', asset, { size: 'small' });
    await millrace.when(asset, 'awaiting_approval');
    expect(await widths()).toEqual([200, 200, 200]);
    await millrace.post(`/assets/${asset.id}/decision`, { decision: 'approve' });
    expect(await widths()).toEqual([50, 50, 50]);
  });

  test('a link gives no more than its maker may now share', async () => {
    const assets = [await published('north'), await published('south')];
    tokens.sharer = await millrace.addUser('sharer', { role: 'contributor' });
    const { url } = (
      await as('sharer', 'POST', '/shares', { assetIds: assets.map(({ id }) => id) })
    ).body;
    const statuses = () =>
      Promise.all(assets.map(async ({ id }) => (await fetch(`${url}/${id}`)).status));
    expect(await statuses()).toEqual([200, 200]);
    await as('admin', 'PATCH', '/users/sharer', { folders: ['/north'] });
    expect(await statuses()).toEqual([200, 404]);
    await as('admin', 'PATCH', '/users/sharer', { role: 'viewer' });
    expect(await statuses()).toEqual([404, 404]);
  });

  test("a licence's end is the expiry unless another is set, and is announced once beforehand", async () => {
    const rights = () =>
      photo(`-XMP-plus:LicenseEndDate=${inDays(5)}`, '-XMP-iptcExt:PersonInImage=Model Twelve');
    const [asset, extended] = [
      await published('licensed', rights()),
      await published('extended', rights(), { expiresAt: inDays(100) }),
    ];
    expect([asset, extended].map(({ metadata }) => metadata.expiresAt)).toEqual([
      inDays(5),
      inDays(100),
    ]);
    expect(String(read('site', `${asset.path}.json`))).not.toMatch(/Twelve|licenseEnd/);
    const found = async (query) =>
      (await millrace.get(`/assets?${query}`)).items.map(({ id }) => id);
    expect(await found('q=twelve')).toEqual([extended.id, asset.id]);
    expect([await found(`expiresBy=${inDays(4)}`), await found(`expiresBy=${inDays(5)}`)]).toEqual([
      [],
      [asset.id],
    ]);
    expect((await as('admin', 'GET', '/assets?expiresBy=03/04/2031')).body.detail).toContain(
      'day or month first',
    );

    await millrace.until('the digest', () =>
      mail.some(
        ({ subject, text }) => subject.startsWith('Expiring soon') && text.includes(asset.id),
      ),
    );
    const edited = await millrace.cli([
      'edit',
      '--expires-by',
      inDays(6),
      '--meta',
      'title=Ends soon',
    ]);
    expect(edited.stdout).toContain('edit: 1 asset');
    await millrace.until('the edit', () =>
      String(read('site', `${asset.path}.json`)).includes('Ends soon'),
    );
    const announced = (await millrace.get('/events?limit=200')).items.filter(
      ({ type }) => type === 'asset.expiring',
    );
    expect(announced).toMatchObject([
      { subject: asset.id, data: { expiresAt: `${inDays(5)}T00:00:00.000Z` } },
    ]);
  });

  test('the audit trail has versions, old and new values, shares and downloads, each once', async () => {
    const asset = await published('audited', photo(), { cost: 'twelve' });
    await edit('admin', asset, { cost: 'thirteen' });
    const share = (await millrace.post('/shares', { assetIds: [asset.id] })).body;
    const original = `/assets/${asset.id}/original`;
    await as('admin', 'HEAD', original);
    await as('admin', 'GET', original, undefined, { 'if-none-match': `"${asset.sha256}"` });
    for (const range of ['bytes=10-19', 'bytes=0-9', 'bytes=20-'])
      await as('viewer', 'GET', original, undefined, { range });
    await download(`${share.url}/all.zip`);
    await as('admin', 'DELETE', `/shares/${share.id}`);

    const { items } = await millrace.get(`/assets/${asset.id}/audit`);
    expect(items.filter(({ type }) => /moved|updated|share|download/.test(type))).toMatchObject([
      { type: 'moved', version: 1 },
      { type: 'updated', version: 1, actor: 'admin', summary: 'cost: "twelve" → "thirteen"' },
      { type: 'shared', version: 1, actor: 'admin' },
      { type: 'downloaded', version: 1, actor: 'viewer' },
      { type: 'downloaded', version: 1, actor: `visitor of share ${share.id}` },
      { type: 'share_revoked', actor: 'admin' },
    ]);
    const events = await millrace.until('the event', async () => {
      const { items: all } = await millrace.get('/events?limit=200');
      return (
        all.some(({ type, subject }) => type === 'asset.updated' && subject === asset.id) && all
      );
    });
    expect(JSON.stringify(events)).not.toContain('thirteen');
  });
});
