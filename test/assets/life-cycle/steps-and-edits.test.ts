import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { exportedSidecar } from '../../../src/processing/media/embedded/exported-sidecar.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { colourTagging } from '../../support/colour-tagging.ts';
import { Library } from '../../support/library.ts';
import { picture } from '../../support/pictures.ts';

// The live revision and a proposed edit share one file, and so its steps. Neither may get the other's results.

const MODULES = {
  caption: `({ asset }) => ({ renditions: { caption: { data: Buffer.from(asset.metadata.title) } } })`,
  refuse: `() => ({ reject: 'Unlicensed.' })`,
  renew: `() => ({ metadata: { expiresAt: '2099-01-01' } })`,
  fail: `() => { throw new Error('Broken.'); }`,
};

onEachSetUp((environment) => {
  const library = new Library();
  const step = (name, when, more) => {
    const module = path.join(library.folder, `${name}.mjs`);
    writeFileSync(module, `export default ${MODULES[name]}`);
    return { after: 'enrich', module, when, retries: 0, ...more };
  };
  const config = {
    ...colourTagging(),
    filing: [{ folder: '/{shelf}' }],
    businessRules: [
      { when: { metadata: { brand: '*' } }, set: { credit: 'By {brand}' } },
      { when: { metadata: { campaign: 'old' } }, set: { expiresAt: '2020-01-01' } },
    ],
    renditions: { press: { width: 20, when: { metadata: { use: 'press' } } } },
    customSteps: {
      caption: step('caption', { metadata: { channel: 'web' } }, { rerunOnEdit: true }),
      renew: step('renew', { folder: '/renewed' }),
      gate: step('refuse', { folder: '/gated' }),
    },
  };

  beforeAll(async () => {
    await library.open(config, await environment());
    for (const name of ['editor', 'other']) await library.addUser(name, 'contributor');
    await library.addUser('ann', 'approver');
    await library.addUser('viewer', 'viewer');
  });

  let width = 40;
  const newFile = () => picture({ width: width++, format: 'png' });
  const add = (metadata) =>
    library.approved(`${width}.png`, newFile(), {
      metadata: { title: 'Good', shelf: 'top', ...metadata },
    });
  const shown = (asset) => library.settle().then(() => library.view(asset, 'viewer'));
  const captionOf = async ({ id }) => {
    await library.settle();
    return String(
      (await library.request('viewer', 'GET', `/api/assets/${id}/renditions/caption`)).body,
    );
  };
  const decide = async (asset, decision) =>
    library.decide('ann', await library.settled(asset), decision, 'So.');
  async function rejectEdit(asset, set) {
    await library.edit('editor', asset, set);
    await decide(asset, 'reject');
  }
  async function apply({ customSteps, ...more }) {
    await library.apply({
      ...config,
      ...more,
      customSteps: { ...config.customSteps, ...customSteps },
    });
    await library.settle();
  }

  test('scoring again publishes nothing that a business rule made of a rejected edit', async () => {
    const asset = await add({ brand: 'North' });
    await rejectEdit(asset, { brand: 'Unreviewed' });
    const filter = { ids: [asset.id] };
    await library.post('ann', '/jobs', { action: 'reprocess', steps: ['tag'], filter });
    expect((await shown(asset)).metadata.credit).toBe('By North');
  });

  test("a date that a business rule makes of a contributor's edit waits for the review", async () => {
    const asset = await add();
    await library.edit('editor', asset, { campaign: 'old' });
    expect((await shown(asset)).availability).toBe('public');
    await decide(asset, 'approve');
    expect((await library.settled(asset)).availability).toBe('expired');
  });

  test("a rejected edit's rendition does not come back when a later file is rejected too", async () => {
    const asset = await add();
    await rejectEdit(asset, { use: 'press' });
    await library.upload('editor', 'new.png', newFile(), { of: asset });
    await decide(asset, 'reject');
    await library.edit('other', asset, { title: 'Better' });
    await decide(asset, 'approve');
    const { metadata, renditions } = await shown(asset);
    expect([metadata.title, ...renditions.map(({ name }) => name).sort()]).toEqual([
      'Better',
      'preview',
      'thumbnail',
    ]);
  });

  test("a rejected edit's rendition is not approved with a stricter rule's review", async () => {
    const asset = await add({ channel: 'web', shelf: 'strict' });
    await rejectEdit(asset, { title: 'Rejected' });
    await apply({ approval: [{ when: { folder: '/strict' }, approvers: 2 }] });
    await decide(asset, 'approve');
    expect([(await library.settled(asset)).status, await captionOf(asset)]).toEqual([
      'approved',
      'Good',
    ]);
  });

  test("undoing a new file does not publish a rejected edit's rendition of the old one", async () => {
    const source = path.join(library.folder, 'feed.jsonl');
    await apply({
      feeds: { vendor: { sources: source, files: library.folder, approval: 'auto' } },
    });
    async function deliver(url) {
      writeFileSync(path.join(library.folder, url), await newFile());
      return library.import('vendor', source, [{ id: 'a', url, title: 'Good', channel: 'web' }]);
    }
    await deliver('old.png');
    const [asset] = (await library.get('/assets?feed=vendor')).items;
    await rejectEdit(asset, { title: 'Rejected' });
    const bad = await deliver('new.png');
    await decide(asset, 'approve');
    expect((await shown(asset)).version).toBe(2);
    await library.post('admin', `/imports/${bad.id}/undo`, {});
    expect([(await shown(asset)).version, await captionOf(asset)]).toEqual([1, 'Good']);
  });

  test('a change of rules keeps a rejected edit for which a step has run', async () => {
    const asset = await add();
    await rejectEdit(asset, { channel: 'web' });
    await apply({ publicFields: ['title'] });
    expect((await library.view(asset)).proposal).toMatchObject({ isRejected: true });
    await apply({});
  });

  test('an edit that waits takes no rendition from the live revision', async () => {
    const asset = await add({ channel: 'web' });
    await library.edit('editor', asset, { channel: 'print' });
    expect(await captionOf(asset)).toBe('Good');
  });

  test("an approver's edit that needs a new rendition goes live beside a waiting one, and outlasts it", async () => {
    const asset = await add();
    await library.edit('editor', asset, { description: 'Junk' });
    await library.edit('ann', await library.settled(asset), { title: 'Fixed', use: 'press' });
    await decide(asset, 'reject');
    const { metadata, renditions } = await shown(asset);
    expect([metadata.title, renditions.some(({ name }) => name === 'press')]).toEqual([
      'Fixed',
      true,
    ]);
  });

  test("an approver's edit is not live before a step that asks for it has seen it", async () => {
    const asset = await add({ channel: 'web' });
    await library.edit('editor', asset, { description: 'Junk' });
    await library.edit('ann', await library.settled(asset), { title: 'Unseen' });
    expect((await library.view(asset, 'viewer')).metadata.title).toBe('Good');
  });

  test("a step's renewal of a date outlasts a contributor's edit", async () => {
    const asset = await add({ expiresAt: '2020-01-01', shelf: 'renewed' });
    await library.edit('editor', asset, { description: 'Junk' });
    expect((await library.settled(asset)).availability).toBe('public');
  });

  test("a move does not get past a folder's step because an edit waits", async () => {
    const asset = await add();
    await library.edit('editor', asset, { description: 'Junk' });
    await library.post('ann', `/assets/${asset.id}/move`, { folder: '/gated' });
    expect((await shown(asset)).path).toBe(asset.path);
  });

  test('a new step that rejects a live file takes it down, also if an edit was rejected', async () => {
    const assets = [];
    while (assets.length < 2) assets.push(await add({ shelf: 'licensed' }));
    await rejectEdit(assets[1], { description: 'Junk' });
    await apply({ customSteps: { licence: step('refuse', { folder: '/licensed' }) } });
    for (const asset of assets) expect((await library.view(asset)).availability).toBe('unapproved');
  });

  test('a live asset follows its folder, though a step then fails', async () => {
    const asset = await add({ shelf: 'old' });
    await apply({ customSteps: { broken: step('fail', { folder: ['/old', '/new'] }) } });
    await library.post('admin', '/folders/move', { from: '/old', to: '/new' });
    expect((await shown(asset)).path).toBe(`/new/${asset.name}`);
  });

  test("reprocessing does not bring back a sidecar's tag that was removed", async () => {
    const sidecar = exportedSidecar({}, [], { added: ['secret'], removed: [] });
    const asset = await library.upload('admin', 'tagged.png', newFile(), { sidecar });
    const labels = async () => (await library.settled(asset)).tags.map(({ label }) => label);
    expect(await labels()).toContain('secret');
    await library.request('admin', 'PATCH', `/api/assets/${asset.id}/metadata`, {
      removeTags: ['secret'],
    });
    await library.post('admin', `/assets/${asset.id}/reprocess`, {});
    expect(await labels()).not.toContain('secret');
  });
});
