import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { strFromU8, unzipSync } from 'fflate';
import { onEachSetUp } from '../support/backends.ts';
import { picture } from '../support/pictures.ts';
import { ServedLibrary } from '../support/served-library.ts';
import { tagsIn } from '../support/tags.ts';

const metadata = {
  title: 'Fish & <chips>',
  description: 'Two lines,\nand “quotes”.',
  keywords: ['sea', 'Größe'],
  creator: ['A studio'],
  copyright: '© Example',
  rating: 4,
  campaign: 'Spring',
  sku: '007',
};

onEachSetUp((environment) => {
  const [millrace, empty] = [new ServedLibrary(), new ServedLibrary()];
  const folder = path.join(millrace.folder, 'export');
  const json = async (...args) => {
    const { stdout, stderr } = await millrace.cli([...args, '--json']);
    return stdout ? JSON.parse(stdout) : stderr;
  };
  const page = async (url, options) => {
    const response = await fetch(url, { redirect: 'manual', ...options });
    return {
      response,
      summary: [response.status, response.headers.get('content-type')],
      text: await response.text(),
    };
  };
  const approve = ({ id }) => millrace.post(`/assets/${id}/decision`, { decision: 'approve' });
  let assets;

  beforeAll(async () => {
    await millrace.start({ env: await environment() });
    const files = { 'dog.jpg': await picture({ color: 'red' }), 'dog.txt': 'About the dog' };
    const { body } = await millrace.send(files, {
      metadata: { ...metadata, keywords: ['dog', ...metadata.keywords] },
    });
    assets = await Promise.all(body.assets.map((each) => millrace.when(each, 'awaiting_approval')));
    await millrace.cli(['edit', assets[0].id, '--add-tag', 'Best in show']);
    await approve(assets[0]);
    await millrace.when(assets[0], 'approved');
  });

  test('an export resumes, and has originals, sidecars and a manifest', async () => {
    expect(await json('export', folder, '--all')).toEqual({
      written: 2,
      present: 0,
      held: 0,
      failed: 0,
    });
    rmSync(path.join(folder, assets[1].path));
    expect(await json('export', folder, '--all')).toEqual({
      written: 1,
      present: 1,
      held: 0,
      failed: 0,
    });
    const lines = readFileSync(path.join(folder, 'millrace-manifest.jsonl'), 'utf8')
      .trim()
      .split('\n');
    expect(lines.map((line) => JSON.parse(line))).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          id: assets[0].id,
          sha256: assets[0].sha256,
          status: 'approved',
          decisions: [expect.anything()],
        }),
        expect.objectContaining({ id: assets[1].id, status: 'awaiting_approval' }),
      ]),
    );
    const sidecar = readFileSync(path.join(folder, assets[0].path.replace('.jpg', '.xmp')));
    expect(await tagsIn(sidecar)).toMatchObject({
      Title: metadata.title,
      Rights: metadata.copyright,
      Rating: 4,
    });
  });

  test('uploading an export into an empty Millrace gives the same metadata and terms', async () => {
    await empty.start();
    expect((await empty.cli(['upload', folder, '--wait'])).code).toBe(0);
    const { items } = await empty.get('/assets?sort=name');
    const described = (asset) => [
      asset.name,
      asset.terms,
      ...Object.keys(metadata).map((field) => asset.metadata[field]),
    ];
    expect(assets[0].terms).not.toEqual([]);
    expect(items.map(described)).toEqual(assets.map(described));
    expect(items[0].tags.map(({ label }) => label)).toContain('Best in show');
  });

  test('no sidecar takes the place of an original or of another, in a folder or a ZIP', async () => {
    const clash = path.join(millrace.folder, 'clash');
    const sidecars = {
      'cat.txt': 'cat.txt.xmp',
      'cat.md': 'cat.md.xmp',
      'cat.xmp': 'cat.xmp.xmp',
      'cub.txt': 'cub.xmp',
      'cub.md': 'cub.md.xmp',
    };
    let cats;
    for (const name of Object.keys(sidecars)) {
      const sent = { metadata: { campaign: 'Clash', title: `Of ${name}` } };
      const asset = await millrace.upload(name, name, sent);
      cats = path.dirname((await millrace.when(asset, 'awaiting_approval')).path);
    }
    const expected = Object.entries(sidecars).flatMap(([name, sidecar]) => [
      [name, name],
      [sidecar, expect.stringContaining(`>Of ${name}<`)],
    ]);

    for (const counts of [{ written: 5 }, { present: 5 }]) {
      expect(await json('export', clash, '--field', 'campaign:Clash')).toMatchObject(counts);
      const files = readdirSync(clash + cats).map((name) => [
        name,
        readFileSync(path.join(clash, cats, name), 'utf8'),
      ]);
      expect(Object.fromEntries(files)).toEqual(Object.fromEntries(expected));
    }
    const zip = unzipSync(
      (await millrace.request('GET', '/api/export.zip?meta=campaign:Clash')).body,
    );
    const zipped = Object.entries(zip)
      .filter(([name]) => `/${name}`.startsWith(cats))
      .map(([name, bytes]) => [path.basename(name), strFromU8(bytes)]);
    expect(Object.fromEntries(zipped)).toEqual(Object.fromEntries(expected));
  });

  async function approvedText(campaign) {
    const sent = { metadata: { campaign, title: 'Approved title' } };
    const asset = await millrace.upload(`${campaign}.txt`, `Approved ${campaign}`, sent);
    await approve(asset);
    return millrace.when(asset, 'approved');
  }
  const zipOf = async (query) => {
    const zip = unzipSync((await millrace.request('GET', `/api/export.zip?${query}`)).body);
    return Object.values(zip).map((bytes) => strFromU8(bytes));
  };

  test('an export of what is approved holds the approved version while a newer one waits', async () => {
    const asset = await approvedText('Waiting');
    const draft = path.join(millrace.folder, 'draft.txt');
    writeFileSync(draft, 'A draft');
    await millrace.cli(['upload', draft, '--version-of', asset.id, '--meta', 'title=Draft title']);
    await millrace.when(asset, (it) => it.version === 2 && it.status === 'awaiting_approval');

    const to = path.join(millrace.folder, 'approved');
    await json('export', to, '--status', 'approved', '--field', 'campaign:Waiting');
    const names = [asset.path, asset.path.replace('.txt', '.xmp'), 'millrace-manifest.jsonl'];
    const exports = [names.map((name) => readFileSync(path.join(to, name), 'utf8'))];
    for (const filter of ['inUse=true', 'live=true', 'status=approved'])
      exports.push(await zipOf(`${filter}&meta=campaign:Waiting`));
    for (const [file, sidecar, manifest] of exports) {
      expect([file, sidecar]).toEqual([
        'Approved Waiting',
        expect.stringContaining('Approved title'),
      ]);
      expect(JSON.parse(manifest)).toMatchObject({
        version: 1,
        sha256: asset.sha256,
        status: 'approved',
        decisions: [{ decision: 'approve' }],
      });
    }
    expect((await zipOf('meta=campaign:Waiting'))[0]).toBe('A draft');
  });

  test('an export leaves a held asset out, and says so', async () => {
    const asset = await approvedText('Held');
    await millrace.post(`/assets/${asset.id}/hold`, { reason: 'A claim' });
    const to = path.join(millrace.folder, 'held');
    const { code, stdout, stderr } = await millrace.cli(['export', to, '--field', 'campaign:Held']);
    expect([code, existsSync(path.join(to, asset.path))]).toEqual([0, false]);
    expect(stdout).toContain('1 on hold and left out');
    expect(stderr).toContain(`${asset.id}: It is on hold`);
    const manifest = readFileSync(path.join(to, 'millrace-manifest.jsonl'), 'utf8');
    expect(JSON.parse(manifest)).toMatchObject({
      status: 'held',
      error: expect.stringContaining('on hold'),
    });
    expect(await zipOf('meta=campaign:Held')).toEqual([manifest]);
  });

  test('removing a misspelt field leaves the real one', async () => {
    const asset = await millrace.upload('stray.txt', 'stray field', {
      metadata: { 'Expires at': 'soon', expiresAt: '2099-01-01' },
    });
    const { body } = await millrace.request('PATCH', `/api/assets/${asset.id}/metadata`, {
      json: { set: { 'Expires at': null } },
    });
    expect([body.metadata['Expires at'], body.metadata.expiresAt]).toEqual([
      undefined,
      '2099-01-01',
    ]);
  });

  test('a download can carry the public metadata', async () => {
    const file = path.join(millrace.folder, 'copy.jpg');
    await millrace.cli(['download', assets[0].id, file, '--with-metadata']);
    expect(await tagsIn(readFileSync(file))).toMatchObject({
      Title: metadata.title,
      Rights: metadata.copyright,
    });
  });

  test('upload says when a name exists, and sends a new version by id', async () => {
    const file = path.join(millrace.folder, 'dog.txt');
    writeFileSync(file, 'More about the dog');
    await millrace.cli(['upload', file, '--version-of', assets[1].id]);
    await millrace.when(
      assets[1],
      ({ version, status }) => version === 2 && status === 'awaiting_approval',
    );
    const { stderr } = await millrace.cli(['upload', file, '--meta', 'campaign=Spring']);
    expect(stderr).toContain(`use --version-of ${assets[1].id}`);
  });

  test("a collection's link shows only what is approved, and its errors are pages", async () => {
    await millrace.cli(['collection', 'create', 'Press']);
    const added = await json('collection', 'add', 'press', '--all');
    expect((await json('collection', 'list')).items[0].assets).toBe(added.assets.length);
    expect((await millrace.cli(['collection', 'remove', 'press', '--all'])).stdout).toContain(
      `remove: ${added.assets.length} assets, 0 refused`,
    );
    await millrace.cli(['collection', 'add', 'press', ...assets.map(({ id }) => id)]);
    const { id, url } = await json('share', 'create', '--collection', 'Press');
    const { text } = await page(url);
    expect([text.includes('dog.jpg'), text.includes('dog.txt')]).toEqual([true, false]);
    const links = [...text.matchAll(/href="(\/s\/[^"]+)"/g)].map(([, link]) => millrace.url + link);
    expect(links.some((link) => link.includes('preview'))).toBe(true);
    expect((await fetch(`${url}/`)).status).toBe(200);

    await millrace.post(`/assets/${assets[0].id}/withdraw`);
    for (const link of links)
      expect((await page(link)).summary).toEqual([404, 'text/html; charset=utf-8']);
    expect((await json('share', 'list')).items[0].shows.count).toBe(0);
    await millrace.when(assets[0], 'awaiting_approval');
    await approve(assets[0]);
    await millrace.when(assets[0], 'approved');
    expect((await page(links[0])).response.status).toBe(200);
    await millrace.cli(['share', 'revoke', id]);
    for (const link of links)
      expect((await page(link)).summary).toEqual([404, 'text/html; charset=utf-8']);
  });

  test("one visitor's wrong passwords do not lock out another", async () => {
    const { url } = (
      await millrace.post('/shares', { assetIds: [assets[0].id], password: 'the right one' })
    ).body;
    const visitor = async () => (await page(url)).response.headers.get('set-cookie').split(';')[0];
    const attempt = (cookie, password) =>
      page(url, { method: 'POST', headers: { cookie }, body: new URLSearchParams({ password }) });
    const [one, other] = [await visitor(), await visitor()];
    for (let count = 0; count < 11; count++) await attempt(one, 'wrong');
    expect((await attempt(one, 'the right one')).summary).toEqual([
      429,
      'text/html; charset=utf-8',
    ]);
    expect((await attempt(other, 'the right one')).response.status).toBe(303);
  });

  test('a moved folder keeps its assets through a later edit, and the CSV clears a field by id', async () => {
    await millrace.cli(['move-folder', path.dirname(assets[0].path), '/archive']);
    await millrace.when(assets[0], (asset) => asset.path === '/archive/dog.jpg');
    const file = path.join(millrace.folder, 'edits.csv');
    writeFileSync(file, `millrace:id,sku\n${assets[0].id},(clear)\n`);
    expect((await millrace.cli(['metadata', 'import', file])).stderr).toBe('');
    const edited = await millrace.when(
      assets[0],
      (asset) => !asset.metadata.sku && asset.status === 'approved',
    );
    expect(edited.path).toBe('/archive/dog.jpg');
  });

  test("a newcomer with a removed person's name does not get their uploads", async () => {
    const mine = async (token) =>
      (await millrace.request('GET', '/api/assets?mine=true', { token })).body.total;
    const token = await millrace.addUser('agency', { role: 'contributor' });
    await millrace.send({ 'draft.txt': 'A draft' }, {}, { authorization: `Bearer ${token}` });
    expect(await mine(token)).toBe(1);
    await millrace.request('DELETE', '/api/users/agency');
    expect(await mine(await millrace.addUser('agency', { role: 'contributor' }))).toBe(0);
  });
});
