import { mkdirSync, rmSync, writeFileSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { describeAssets } from '../../../src/assets/views/describe-assets.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { Library } from '../../support/library.ts';
import { picture } from '../../support/pictures.ts';

const HOUR_MS = 3_600_000;

let width = 20;
const newFile = () => picture({ width: width++ });

onEachSetUp((environment) => {
  const library = new Library();
  const site = path.join(library.folder, 'site');
  const feed = path.join(library.folder, 'feed.jsonl');

  beforeAll(async () => {
    const stages = ['legal', 'brand'].map((name) => ({ name, group: name }));
    const obsolete = { field: 'status', values: ['obsolete'] };
    const config = {
      filing: [{ folder: '/{shelf}' }],
      approval: [{ when: { folder: '/staged' }, stages }],
      publish: { site: { type: 'folder', path: site, folder: '/published' } },
      feeds: { vendor: { sources: [feed], files: library.folder, approval: 'auto', obsolete } },
    };
    await library.open(config, await environment());
    await library.addUser('legal', 'approver', { groups: ['legal'] });
    await library.addUser('brand', 'approver', { groups: ['brand'] });
    await library.addUser('editor', 'contributor');
    await library.addUser('colleague', 'contributor');
    await library.addUser('viewer', 'viewer');
  });

  const approved = (name, metadata, bytes = newFile()) =>
    library.approved(name, bytes, { metadata: { title: 'Approved', shelf: 'misc', ...metadata } });
  const inAnHour = () => new Date(library.now() + HOUR_MS).toISOString();
  const publicTitle = async (asset) => (await library.view(asset, 'viewer')).metadata?.title;
  const published = ({ path: at }) => JSON.parse(readFileSync(path.join(site, `${at}.json`)));

  /** Waits for a request that must be accepted, and for the work that follows it. */
  async function done(request) {
    const { status, body } = await request;
    expect({ status, detail: body.detail }).toEqual({ status: 202 });
    await library.settle();
  }

  async function withRejectedEdit(name) {
    const asset = await approved(name);
    await done(library.edit('editor', asset, { title: 'Rejected', credit: 'Editor' }));
    await done(library.decide('legal', asset, 'reject', 'Wrong title'));
    return asset;
  }

  const renameFolder = (from, to) => done(library.post('admin', '/folders/move', { from, to }));

  test('the progress of a change is told beside the availability, to those who may know of it', async () => {
    const asset = await withRejectedEdit('progress.jpg');
    const progress = () =>
      Promise.all(
        ['legal', 'editor', 'colleague'].map(
          async (who) => (await library.view(asset, who)).progress,
        ),
      );
    expect(await progress()).toEqual(['rejected', 'rejected', undefined]);
    await done(library.post('editor', `/assets/${asset.id}/resubmit`, {}));
    expect(await progress()).toEqual(['awaiting_approval', 'awaiting_approval', undefined]);
    await done(library.decide('legal', asset));
    expect(await progress()).toEqual([undefined, undefined, undefined]);
  });

  test('users who are limited to a folder, and their links, follow its renaming', async () => {
    await library.addUser('agency', 'contributor', { folders: ['/spring'] });
    const asset = await approved('kayak.jpg', { shelf: 'spring' });
    const { url } = (await library.post('agency', '/shares', { assetIds: [asset.id] })).body;
    await renameFolder('/spring', '/summer');
    const download = await library.request(null, 'GET', `${new URL(url).pathname}/${asset.id}`);
    expect([(await library.view(asset, 'agency')).path, download.status]).toEqual([
      '/summer/kayak.jpg',
      200,
    ]);
  });

  test('an asset with a pending change moves with its folder, also if that is rejected', async () => {
    const asset = await approved('kayak.jpg', { shelf: 'autumn' });
    await done(library.edit('editor', asset, { title: 'Pending' }));
    await renameFolder('/autumn', '/winter');
    const moved = { path: '/winter/kayak.jpg', metadata: { title: 'Approved' } };
    expect(await library.view(asset, 'viewer')).toMatchObject(moved);
    await done(library.decide('legal', asset, 'reject'));
    expect(await library.view(asset, 'viewer')).toMatchObject(moved);
  });

  test("a rejected edit does not ride along with someone else's edit", async () => {
    const asset = await withRejectedEdit('edited.jpg');
    await done(library.edit('legal', asset, { description: 'Later' }));
    expect((await library.view(asset)).metadata.title).toBe('Approved');
    expect((await library.view(asset, 'viewer')).metadata.description).toBe('Later');
  });

  test('a rejected edit does not ride along with a new version', async () => {
    const asset = await withRejectedEdit('retouched.jpg');
    await library.upload('admin', 'retouched.jpg', newFile(), { of: asset });
    await done(library.decide('legal', asset));
    expect(await publicTitle(asset)).toBe('Approved');
  });

  test('the author of a rejected edit can correct it', async () => {
    const asset = await withRejectedEdit('corrected.jpg');
    await done(library.edit('editor', asset, { title: 'Corrected' }));
    expect(await library.view(asset)).toMatchObject({
      status: 'awaiting_approval',
      metadata: { title: 'Corrected', credit: 'Editor' },
    });
  });

  test('the author of a rejected edit is named, and is the one contributor to see why', async () => {
    const asset = await withRejectedEdit('explained.jpg');
    const seenBy = async (who) => JSON.stringify(await library.view(asset, who));
    expect(await seenBy('editor')).toContain('Wrong title');
    expect(await seenBy('colleague')).not.toContain('Wrong title');
    const proposal = { by: 'editor', isRejected: true, reason: 'Wrong title' };
    for (const who of ['editor', 'legal'])
      expect((await library.view(asset, who)).proposal).toEqual(proposal);
  });

  test('a change that commits while an asset is being read is shown whole', async () => {
    const ids = [(await approved('torn.jpg')).id, (await approved('still.jpg')).id];
    const assets = library.services.catalog.db.selectFrom('assets').selectAll();
    const readEarlier = await assets.where('id', 'in', ids).orderBy('seq').execute();
    await done(library.edit('editor', { id: ids[0] }, { shelf: 'other' }));
    expect(await describeAssets(library.services, readEarlier)).toMatchObject([
      { status: 'awaiting_approval', path: '/other/torn.jpg' },
      { status: 'approved', path: '/misc/still.jpg' },
    ]);
  });

  test('people find what of theirs was rejected, also on assets that others sent', async () => {
    const foundBy = async (who) =>
      (await library.get('/assets?myRejected=true', who)).items.map(({ name }) => name).sort();
    const edited = await approved('not-theirs.jpg');
    const sent = await library.upload('colleague', 'theirs.jpg', newFile());
    await done(library.edit('colleague', edited, { title: 'Rejected' }));
    expect(await foundBy('colleague')).toEqual([]);
    for (const asset of [edited, sent]) await done(library.decide('legal', asset, 'reject', 'No'));
    expect(await foundBy('colleague')).toEqual(['not-theirs.jpg', 'theirs.jpg']);
    for (const who of ['viewer', 'legal']) expect(await foundBy(who)).toEqual([]);

    const renewed = await library.upload('colleague', 'renewed.jpg', newFile());
    await done(library.decide('legal', renewed));
    await done(library.edit('legal', renewed, { expiresAt: '2020-01-01' }));
    await done(library.edit('colleague', renewed, { expiresAt: '2099-01-01' }));
    expect(await foundBy('colleague')).not.toContain('renewed.jpg');
    await done(library.decide('legal', renewed, 'reject', 'No licence'));
    expect((await library.view(renewed)).status).toBe('expired');
    expect(await foundBy('colleague')).toContain('renewed.jpg');
  });

  test("a contributor cannot read or search for a target's folder on the server", async () => {
    mkdirSync(path.join(site, 'published'), { recursive: true });
    writeFileSync(path.join(site, 'published/blocked'), 'A file where a folder should be');
    const asset = await library.upload('editor', 'blocked.jpg', newFile());
    await done(
      library.post('admin', '/jobs', {
        action: 'move',
        filter: { ids: asset.id },
        folder: '/published/blocked',
      }),
    );
    await done(library.decide('legal', asset));
    const readBy = async (who) =>
      JSON.stringify([
        await library.view(asset, who),
        await library.get(`/assets/${asset.id}/audit`, who),
      ]);
    expect(await readBy('legal')).toContain(site);
    expect(await readBy('editor')).toContain('Clear the way');
    expect(await readBy('editor')).not.toContain(site);
    expect((await library.get('/assets?cause=ENOTDIR', 'editor')).status).toBe(403);
    expect((await library.get('/assets?failedStep=publish', 'editor')).total).toBe(1);
  });

  test("an edit is still its author's once an earlier import has been undone", async () => {
    writeFileSync(path.join(library.folder, 'undone.jpg'), await newFile());
    const record = { id: 'undone', url: 'undone.jpg', shelf: 'misc', title: 'First' };
    await library.import('vendor', feed, [record]);
    const { id } = await library.import('vendor', feed, [{ ...record, title: 'Second' }]);
    const [asset] = (await library.get('/assets?externalId=undone')).items;
    await done(library.edit('editor', asset, { credit: 'Editor' }));
    await done(library.post('admin', `/imports/${id}/undo`, {}));
    expect(await library.view(asset)).toMatchObject({
      metadata: { title: 'First', credit: 'Editor' },
      proposal: { by: 'editor' },
    });
  });

  test('an approver at the second stage is told what an edit will void', async () => {
    const metadata = { shelf: 'staged' };
    const asset = await library.upload('editor', 'people.jpg', newFile(), { metadata });
    await done(library.decide('legal', asset));
    expect((await library.view(asset, 'brand')).editVoids).toEqual(['legal']);
  });

  test('an approval straight after an edit that voids the first stage is refused', async () => {
    const metadata = { shelf: 'staged' };
    const asset = await library.upload('editor', 'tagged.jpg', newFile(), { metadata });
    await done(library.decide('legal', asset));
    const route = `/api/assets/${asset.id}/metadata`;
    expect((await library.request('brand', 'PATCH', route, { addTags: ['kayak'] })).status).toBe(
      202,
    );
    expect((await library.decide('brand', asset)).status).toBe(403);
    expect((await library.settled(asset)).stage).toBe('legal');
  });

  test("an approver's edit reaches viewers while another change is pending", async () => {
    const asset = await approved('pending.jpg');
    await library.upload('editor', 'pending.jpg', newFile(), { of: asset });
    await done(library.edit('legal', asset, { title: 'Saved' }));
    expect(await library.view(asset, 'viewer')).toMatchObject({
      version: 1,
      metadata: { title: 'Saved' },
    });
    expect(await library.view(asset)).toMatchObject({ version: 2, metadata: { title: 'Saved' } });
  });

  test('cancelling straight after an edit leaves nothing half done', async () => {
    const asset = await approved('cancelled.jpg', { shelf: 'published' });
    await library.edit('legal', asset, { title: 'Edited' });
    await library.post('admin', `/assets/${asset.id}/cancel`);
    const { status, steps } = await library.settled(asset);
    expect({
      status,
      pending: steps.filter(({ state }) => state === 'pending').map(({ name }) => name),
      published: published(asset).metadata.title,
    }).toEqual({ status: 'approved', pending: [], published: 'Edited' });
  });

  test('one retry resumes both a failed step and failed publishing', async () => {
    const obstacle = path.join(site, 'published/blocked.jpg');
    mkdirSync(path.dirname(obstacle), { recursive: true });
    writeFileSync(obstacle, "Someone else's file");
    const asset = await approved('blocked.jpg', { shelf: 'published' });
    await library.send('admin', 'blocked.jpg', newFile(), { of: asset });
    await library.settleFailing('enrich');
    const { steps } = await library.view(asset);
    const failed = steps.filter(({ state }) => state === 'failed').map(({ name }) => name);
    expect(failed).toEqual(['enrich', 'publish']);

    rmSync(obstacle);
    await done(library.post('admin', `/assets/${asset.id}/retry`));
    expect((await library.view(asset)).status).toBe('awaiting_approval');
    expect(published(asset).version).toBe(1);
  });

  test('an expired asset with a rejected later version is shown and found as expired', async () => {
    const asset = await approved('lapsed.jpg', { shelf: 'lapsed', expiresAt: inAnHour() });
    await library.upload('editor', 'lapsed.jpg', newFile(), { of: asset });
    await done(library.decide('legal', asset, 'reject'));
    library.passTime(2 * HOUR_MS);
    expect((await library.settled(asset)).status).toBe('expired');
    for (const filter of ['status', 'availability'])
      expect((await library.get(`/assets?folder=/lapsed&${filter}=expired`)).total).toBe(1);
  });

  test('an asset that cannot be changed does not keep others from expiring', async () => {
    const [broken, sound] = [
      await approved('broken.jpg', { expiresAt: inAnHour() }),
      await approved('sound.jpg', { expiresAt: inAnHour() }),
    ];
    const { db } = library.services.catalog;
    const pointAt = (arrival) =>
      db.updateTable('assets').set({ arrival }).where('id', '=', broken.id).execute();
    await pointAt(9);
    library.passTime(2 * HOUR_MS);
    const failure = await library.settle().catch(({ message }) => message);
    await pointAt(1);
    expect(failure).toContain(broken.id);
    expect((await library.view(sound)).status).toBe('expired');
    expect((await library.settled(broken)).status).toBe('expired');
  });

  test('no version of a retired, expired or embargoed asset is live', async () => {
    writeFileSync(path.join(library.folder, 'retired.jpg'), await newFile());
    const record = { id: 'retired', url: 'retired.jpg', shelf: 'misc' };
    await library.import('vendor', feed, [record]);
    await library.import('vendor', feed, [{ ...record, status: 'obsolete' }]);
    const [retired] = (await library.get('/assets?externalId=retired')).items;
    const expired = await approved('expired.jpg', { expiresAt: inAnHour() });
    library.passTime(2 * HOUR_MS);
    const embargoed = await approved('embargoed.jpg', { embargoUntil: inAnHour() });
    const isLive = {};
    for (const asset of [retired, expired, embargoed, await approved('public.jpg')])
      isLive[asset.name] = (await library.get(`/assets/${asset.id}/versions`)).items[0].isLive;
    expect(isLive).toEqual({
      'retired.jpg': false,
      'expired.jpg': false,
      'embargoed.jpg': false,
      'public.jpg': true,
    });
  });

  test("a feed's new metadata does not approve a file that a contributor sent", async () => {
    writeFileSync(path.join(library.folder, 'fed.jpg'), await newFile());
    const record = { id: 'fed', url: 'fed.jpg', shelf: 'misc' };
    await library.import('vendor', feed, [record]);
    const [asset] = (await library.get('/assets?externalId=fed')).items;
    await library.upload('editor', 'fed.jpg', newFile(), { of: asset });
    await library.import('vendor', feed, [{ ...record, title: 'Updated' }]);
    expect((await library.view(asset, 'viewer')).version).toBe(1);
  });

  test('a copy of a live picture is flagged while a change to it waits', async () => {
    const bytes = await newFile();
    const asset = await approved('original.jpg', {}, bytes);
    await library.upload('editor', 'original.jpg', newFile(), { of: asset });
    const copy = await library.upload('admin', 'copy.jpg', bytes);
    expect(copy.duplicateOf).toBe(asset.id);
    const { items } = await library.get('/assets?duplicates=true');
    expect(items.map(({ id }) => id)).toContain(copy.id);
  });

  test('the answer to the same file says whether its metadata changed anything', async () => {
    const bytes = await newFile();
    const asset = await approved('again.jpg', {}, bytes);
    const resend = async (metadata) =>
      (await library.send('editor', 'again.jpg', bytes, { of: asset, metadata })).body;
    expect(await resend({})).toMatchObject({ status: 'approved', revision: asset.revision });
    const changed = await resend({ expiresAt: inAnHour() });
    expect(changed).toMatchObject({ status: 'awaiting_approval', version: 1 });
    expect(changed.revision).not.toBe(asset.revision);
  });

  test('the sweep restarts a bulk run with its priority', async () => {
    const asset = await approved('swept.jpg', { shelf: 'swept' });
    const filter = { folder: '/swept' };
    const { id } = (await library.post('admin', '/jobs', { action: 'reprocess', filter })).body;
    await library.activity('advanceJob', { jobId: id, number: 1 });
    const [lost] = await library.starts(asset);
    await library.loseWorkflows();
    const restarted = await library.starts(asset);
    await library.settle();
    expect(restarted.map(({ priority }) => priority)).toEqual([lost.priority]);
  });

  test("an approver's new title reads no original, starts no workflow, and is live at once", async () => {
    const asset = await approved('large.jpg');
    // A file is checked for a position once, before it first leaves.
    await publicTitle(asset);
    const reads = ['read', 'withFile'].map((method) => jest.spyOn(library.services.blobs, method));
    await library.edit('legal', asset, { title: 'Edited' });
    const atOnce = {
      title: await publicTitle(asset),
      starts: (await library.starts(asset)).length,
    };
    await library.settle();
    const downloads = reads.flatMap(({ mock }) => mock.calls).length;
    jest.restoreAllMocks();
    expect({ ...atOnce, downloads }).toEqual({ title: 'Edited', starts: 0, downloads: 0 });
  });
});
