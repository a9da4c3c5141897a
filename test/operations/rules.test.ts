import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from '@jest/globals';
import { onEachSetUp } from '../support/backends.ts';
import { Library } from '../support/library.ts';
import { picture } from '../support/pictures.ts';
import { scratchFolder } from '../support/scratch.ts';

onEachSetUp((environment) => {
  const library = new Library();
  let base, site, folder;
  let width = 20;

  beforeEach(async () => {
    folder = scratchFolder();
    site = path.join(folder, 'site');
    base = {
      filing: [{ folder: '/{brand}' }],
      approval: [{ auto: true }],
      publicFields: ['title', 'cost'],
      publish: { site: { type: 'folder', path: site } },
    };
    await library.open(base, { ...(await environment()), MILLRACE_DATA: folder });
  });

  const upload = (name, metadata) =>
    library.upload('admin', `${name}.jpg`, picture({ width: width++ }), {
      metadata: { brand: 'acme', title: name, cost: 5, ...metadata },
    });
  const published = (file) => JSON.parse(readFileSync(path.join(site, `${file}.json`))).metadata;
  const changesIn = ({ counts }) =>
    Object.fromEntries(Object.entries(counts).filter(([, count]) => count > 0));

  async function apply(changes) {
    const applied = await library.apply({ ...base, ...changes });
    await library.settle();
    return { ...applied, job: applied.job && (await library.get(`/jobs/${applied.job.id}`)) };
  }

  test('the plan says what the job then does, and the job does no more', async () => {
    const [kayak, other] = [
      await upload('kayak', { keywords: ['paddler'], season: 'spring' }),
      await upload('other'),
    ];
    const taxonomy = path.join(folder, 'terms.yaml');
    writeFileSync(taxonomy, 'Sport:\n  - Paddler\n');
    const changes = { taxonomy, filing: [{ folder: '/{brand}/{season}' }, ...base.filing] };

    const plan = await library.plan({ ...base, ...changes });
    expect(changesIn(plan)).toEqual({
      assets: 2,
      affected: 1,
      moved: 1,
      retagged: 1,
      republished: 1,
    });
    expect(plan).toMatchObject({ version: 1, isNew: true, sample: null });
    expect(plan.differences.map(({ field }) => field)).toEqual(['filing', 'taxonomy']);
    expect(plan.examples).toMatchObject([
      { id: kayak.id, change: 'moved', before: '/acme/kayak.jpg', after: '/acme/spring/kayak.jpg' },
      { change: 'retagged', before: [], after: ['Sport > Paddler'] },
      { change: 'republished' },
    ]);
    expect([await library.view(kayak), (await library.get('/rules')).version]).toEqual([kayak, 1]);

    const { job } = await apply(changes);
    expect(job).toMatchObject({ state: 'done', changed: 1, passedOver: 1, unfinished: 0 });
    expect(await library.view(kayak)).toMatchObject({
      status: 'approved',
      live: { path: '/acme/spring/kayak.jpg' },
      terms: ['Sport > Paddler'],
      decisions: kayak.decisions,
      workflowId: kayak.workflowId,
    });
    expect(published('acme/spring/kayak.jpg').title).toBe('kayak');
    expect(existsSync(path.join(site, 'acme/kayak.jpg'))).toBe(false);
    expect(await library.view(other)).toEqual(other);
    expect(await library.get('/rules')).toMatchObject({
      version: 2,
      appliedBy: 'admin',
      isCaughtUp: true,
    });
    expect((await library.get('/audit')).items.at(-1)).toMatchObject({
      type: 'rules_applied',
      actor: 'admin',
      version: 2,
      summary: expect.stringContaining('filing'),
    });
    expect(changesIn(await library.plan({ ...base, ...changes }))).toEqual({ assets: 2 });
  });

  test('a new rendition runs only its own step, for the assets that it is for', async () => {
    const [print, other] = [await upload('print', { use: 'print' }), await upload('other')];
    const renditions = { tiny: { width: 5, when: { metadata: { use: 'print' } } } };
    const { plan } = await apply({ renditions });
    expect([changesIn(plan), plan.steps]).toEqual([
      { assets: 2, affected: 1, needRenditions: 1 },
      { enrich: 1 },
    ]);
    const after = await library.view(print);
    expect(after.renditions.map(({ name }) => name)).toContain('tiny');
    expect([after.decisions, after.steps[0]]).toEqual([print.decisions, print.steps[0]]);
    expect(await library.view(other)).toEqual(other);
  });

  test('a stricter rule seeks the approvals that are lacking, and the earlier file is the way back', async () => {
    await library.addUser('anna', 'approver');
    await library.addUser('ben', 'approver');
    const assets = [];
    for (const name of ['kept', 'refused', 'left']) assets.push(await upload(name, { use: 'ad' }));
    const [kept, refused, left] = assets;
    const other = await upload('other');
    const needing = (approvers) => ({
      approval: [{ when: { metadata: { use: 'ad' } }, approvers }, { auto: true }],
    });

    expect(changesIn((await apply(needing(1))).plan)).toEqual({
      assets: 4,
      affected: 3,
      needApprovals: 3,
    });
    expect(await library.view(kept)).toMatchObject({
      status: 'awaiting_approval',
      availability: 'public',
    });
    await library.decide('anna', kept);
    await library.decide('anna', refused, 'reject');
    expect(await library.settled(refused)).toMatchObject({
      status: 'rejected',
      availability: 'unapproved',
    });
    expect(existsSync(path.join(site, 'acme/refused.jpg'))).toBe(false);

    await apply(needing(2));
    expect((await library.view(kept)).stages).toMatchObject([
      { approvers: 2, approvedBy: ['anna'] },
    ]);
    await library.decide('ben', kept);
    expect((await library.settled(kept)).status).toBe('approved');

    expect(changesIn((await apply({})).plan)).toEqual({ assets: 4, affected: 1, approved: 1 });
    const statuses = [kept, refused, left].map(async (it) => (await library.view(it)).status);
    expect(await Promise.all(statuses)).toEqual(['approved', 'rejected', 'approved']);
    expect(await library.view(other)).toEqual(other);
  });

  test('targets lose a field that is made private, and follow a new scope or a new target', async () => {
    await upload('ours');
    await upload('theirs', { brand: 'rival' });
    const mirror = { type: 'folder', path: path.join(folder, 'mirror'), folder: '/rival' };
    const { plan } = await apply({
      publicFields: ['title'],
      publish: { site: { ...base.publish.site, folder: '/acme' }, mirror },
    });
    expect(changesIn(plan)).toEqual({
      assets: 2,
      affected: 2,
      republished: 1,
      removed: 1,
      published: 1,
    });
    expect(published('acme/ours.jpg')).toEqual({ title: 'ours' });
    expect(existsSync(path.join(site, 'rival/theirs.jpg'))).toBe(false);
    expect(existsSync(path.join(mirror.path, 'rival/theirs.jpg'))).toBe(true);
  });

  test('the live revision follows while a change waits, and so does a deleted asset', async () => {
    await library.addUser('carl', 'contributor');
    const [edited, deleted] = [await upload('edited'), await upload('deleted')];
    await library.edit('carl', edited, { title: 'Proposed' });
    await library.request('admin', 'DELETE', `/api/assets/${deleted.id}`);
    await library.settle();
    await apply({ filing: [{ folder: '/all' }] });
    expect(await library.view(edited)).toMatchObject({
      status: 'awaiting_approval',
      path: '/all/edited.jpg',
    });
    expect(published('all/edited.jpg').title).toBe('edited');
    await library.post('admin', `/assets/${deleted.id}/restore`);
    expect((await library.settled(deleted)).live.path).toBe('/all/deleted.jpg');
  });

  test('a pending or a rejected edit hides nothing from a stricter rule or a new rendition', async () => {
    await library.addUser('carl', 'contributor');
    const [pending, rejected] = [await upload('pending'), await upload('rejected')];
    for (const asset of [pending, rejected])
      await library.edit('carl', asset, { title: 'Proposed' });
    await library.decide('admin', rejected, 'reject');
    await library.settle();
    const withTiny = {
      renditions: { tiny: { width: 5 } },
      publish: { site: { ...base.publish.site, renditions: ['tiny'] } },
    };
    await apply(withTiny);
    for (const name of ['pending', 'rejected'])
      expect(existsSync(path.join(site, `acme/${name}.jpg.tiny.jpg`))).toBe(true);

    const { plan } = await apply({
      ...withTiny,
      approval: [{ approvers: 2 }],
      filing: [{ folder: '/all' }],
    });
    expect(plan.counts).toMatchObject({ moved: 2, needApprovals: 2 });
    expect(await library.view(rejected)).toMatchObject({
      status: 'awaiting_approval',
      metadata: { title: 'rejected' },
      live: { path: '/all/rejected.jpg' },
    });
    await library.decide('admin', pending, 'reject');
    expect((await library.settled(pending)).availability).toBe('unapproved');
  });

  test('going back restores an approval that the stricter stages had no place for, even after a cancellation', async () => {
    await library.addUser('anna', 'approver');
    const manual = { approval: [{ approvers: 1 }] };
    await apply(manual);
    const [waiting, cancelled] = [await upload('waiting'), await upload('cancelled')];
    for (const asset of [waiting, cancelled]) await library.decide('anna', asset);
    await apply({ approval: [{ stages: [{ name: 'Legal', group: 'legal' }] }] });
    await library.post('admin', `/assets/${cancelled.id}/cancel`);
    await apply(manual);
    for (const asset of [waiting, cancelled])
      expect(await library.view(asset)).toMatchObject({
        status: 'approved',
        proposal: null,
        decisions: [{ approver: 'anna' }],
      });
  });

  test('a target that is renamed and narrowed at once loses what it is no longer to have', async () => {
    await upload('ours');
    await upload('theirs', { brand: 'rival' });
    const publish = { web: { ...base.publish.site, folder: '/acme' } };
    const { plan } = await apply({ publish, renditions: { tiny: { width: 5 } } });
    expect(plan).toMatchObject({ counts: { removed: 1, published: 0 }, leftPlaces: [] });
    expect(existsSync(path.join(site, 'rival/theirs.jpg'))).toBe(false);
    const moving = await library.plan({ ...base, publish, filing: [{ folder: '/all' }] });
    expect(moving.counts).toMatchObject({ needRenditions: 2, removed: 1 });
  });

  test('a date with no offset follows the time zone', async () => {
    const asset = await upload('dated', { expiresAt: '2099-06-01' });
    const { plan } = await apply({ timeZone: 'Asia/Tokyo' });
    expect(plan.examples).toMatchObject([
      { id: asset.id, change: 'rescheduled', after: { expiresAt: '2099-05-31T15:00:00.000Z' } },
    ]);
  });

  test('an apply takes over from a job that has not ended, and a stale plan is refused', async () => {
    const asset = await upload('a');
    const renditions = { tiny: { width: 5 } };
    const first = await library.apply({ ...base, renditions });
    expect((await library.apply({ ...base, renditions })).job.id).toBe(first.job.id);
    await apply({ renditions, filing: [{ folder: '/all' }] });
    expect((await library.get(`/jobs/${first.job.id}`)).state).toBe('cancelled');
    const after = await library.view(asset);
    expect([after.live.path, after.renditions.length]).toEqual(['/all/a.jpg', 3]);

    await expect(library.apply(base, first.plan)).rejects.toThrow('have changed since this plan');
  });

  test('a change that concerns no existing asset starts no job', async () => {
    await upload('a');
    expect(await apply({ hub: { facets: ['use'] } })).toMatchObject({ version: 2, job: null });
    expect(await apply({ hub: { facets: ['use'] } })).toMatchObject({ version: 2, job: null });
  });

  test('starting with a changed file governs new assets, and leaves the others for an apply', async () => {
    const earlier = await upload('earlier');
    const changes = { filing: [{ folder: '/all' }], renditions: { tiny: { width: 5 } } };
    await library.open({ ...base, ...changes });
    expect((await upload('later')).path).toBe('/all/later.jpg');
    expect((await library.view(earlier)).path).toBe('/acme/earlier.jpg');
    expect(await library.get('/rules')).toMatchObject({ version: 2, isCaughtUp: false });

    const { plan, version } = await apply(changes);
    expect([plan.isNew, plan.counts.affected, version]).toEqual([false, 1, 2]);
    expect((await library.view(earlier)).live.path).toBe('/all/earlier.jpg');
  });

  test('a restart with an older file does not turn back what was applied', async () => {
    await apply({ approval: [{ approvers: 2 }] });
    await library.open(base);
    expect((await upload('a')).status).toBe('awaiting_approval');
    expect(library.services.rules).toMatchObject({ version: 2, hasOlderFile: true });
  });

  test('a job is not done while an asset has work left, and counts those that fail', async () => {
    await upload('a');
    const request = { action: 'reprocess', steps: ['enrich'], filter: {} };
    const { id } = (await library.post('admin', '/jobs', request)).body;
    for (let turn = 0; turn < 3; turn++)
      await library.activity('advanceJob', { jobId: id, number: 1 });
    expect(await library.get(`/jobs/${id}`)).toMatchObject({
      state: 'running',
      changed: 1,
      unfinished: 1,
    });
    await library.settleFailing('enrich');
    expect(await library.get(`/jobs/${id}`)).toMatchObject({
      state: 'done',
      unfinished: 0,
      failed: 1,
    });
  });

  test('a plan that runs out of time scales a sample', async () => {
    await upload('a');
    const { db } = library.services.catalog;
    const { seq, ...row } = await db.selectFrom('assets').selectAll().executeTakeFirst();
    const [version, revision] = await Promise.all(
      ['versions', 'revisions'].map((table) => db.selectFrom(table).selectAll().executeTakeFirst()),
    );
    const ids = Array.from({ length: 299 }, (_, index) => `copy-${index}`);
    const unapproved = { liveRevision: null, proposedRevision: 1 };
    await db
      .insertInto('assets')
      .values(ids.map((id) => ({ ...row, ...unapproved, id })))
      .execute();
    await db
      .insertInto('versions')
      .values(ids.map((assetId) => ({ ...version, assetId })))
      .execute();
    await db
      .insertInto('revisions')
      .values(ids.map((assetId) => ({ ...revision, assetId })))
      .execute();
    expect(await library.plan({ ...base, filing: [{ folder: '/all' }] }, 0)).toMatchObject({
      sample: 200,
      counts: { assets: 300, moved: 300 },
    });
  });
});
