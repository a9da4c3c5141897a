import { randomUUID } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import { countBusy } from '../../src/assets/runs/backlog.ts';
import { PRIORITY } from '../../src/storage/catalog/outbox.ts';
import { onEachSetUp } from '../support/backends.ts';
import { Library } from '../support/library.ts';

const filing = [{ folder: '/{brand}' }];

onEachSetUp((environment) => {
  const library = new Library();

  beforeAll(async () => {
    await library.open({ filing }, await environment());
    await library.addUser('legal', 'approver', { groups: ['legal'] });
    await library.addUser('north', 'approver', { folders: ['/north'] });
    await library.addUser('agency', 'contributor');
  });

  const waiting = (brand, who = 'agency', bytes = randomUUID()) =>
    library.upload(who, 'a.txt', bytes, { metadata: { brand } });
  const approved = (brand, bytes = randomUUID()) =>
    library.approved('a.txt', bytes, { metadata: { brand } });
  const start = (who, action, filter, more) =>
    library.post(who, '/jobs', { action, filter, ...more });
  const statusesOf = (...assets) =>
    Promise.all(assets.map(async (asset) => (await library.view(asset)).status));

  async function run(who, ...request) {
    const { body } = await start(who, ...request);
    await library.settle();
    return library.get(`/jobs/${body.id}`, who);
  }

  test("a job has its requester's rights, and says what it passed over", async () => {
    const assets = [
      await waiting('north'),
      await waiting('north', 'north'),
      await waiting('south'),
    ];
    expect(await run('north', 'approve', {}, { comment: 'Fine' })).toMatchObject({
      total: 2,
      changed: 1,
      passedOverAssets: [{ id: assets[1].id, reason: expect.stringContaining('your own upload') }],
    });
    expect(await statusesOf(...assets)).toEqual([
      'approved',
      'awaiting_approval',
      'awaiting_approval',
    ]);
    expect((await library.view(assets[0])).decisions).toMatchObject([
      { approver: 'north', comment: 'Fine' },
    ]);

    const moving = await run('north', 'move', {}, { folder: '/south' });
    expect([moving.changed, moving.passedOver]).toEqual([0, 2]);
    for (const [who, action] of [
      ['agency', 'approve'],
      ['north', 'delete'],
    ])
      expect((await start(who, action, {})).status).toBe(403);
    expect((await start('north', 'hold', {})).status).toBe(400);
    expect((await library.request('legal', 'GET', `/api/jobs/${moving.id}`)).status).toBe(404);
  });

  test('a decision on assets as they were seen takes effect at once, and on nothing else', async () => {
    const assets = [];
    for (let count = 0; count < 6; count++) assets.push(await waiting('north'));
    const [plain, commented, replaced, edited, settled, unnamed] = assets;
    const foreign = await waiting('south');
    const seen = Object.fromEntries(
      [...assets.slice(0, 5), foreign].map(({ id, version, review }) => [id, { version, review }]),
    );
    seen[commented.id].comment = 'Its own';
    await library.upload('agency', 'a.txt', randomUUID(), { of: replaced });
    await library.edit('agency', edited, { title: 'Not seen' });
    await library.decide('admin', settled, 'reject');
    await library.settle();

    const { body } = await start('north', 'approve', {}, { seen, comment: 'For all' });
    expect(body).toMatchObject({
      state: 'done',
      changed: 2,
      passedOverAssets: [
        { id: replaced.id, reason: expect.stringContaining('the newest is 2') },
        { id: edited.id, reason: expect.stringContaining('changed since you looked') },
        { id: settled.id, reason: expect.stringContaining('rejected') },
      ],
    });
    expect(await statusesOf(plain, commented)).toEqual(['approved', 'approved']);
    // Their workflows have yet to hear of it. They hear before bulk work's do, and hold up none of it.
    const { db } = library.services.catalog;
    const signals = await db.selectFrom('outbox').select(['message', 'priority']).execute();
    expect(signals.filter(({ message }) => message.kind === 'decide')).toMatchObject(
      Array(2).fill({ priority: PRIORITY.interactive }),
    );
    expect(await countBusy(db, PRIORITY.interactive)).toBe(0);
    await library.settle();
    expect(new Set(await statusesOf(replaced, edited, unnamed, foreign))).toEqual(
      new Set(['awaiting_approval']),
    );
    expect((await library.view(plain)).decisions).toMatchObject([
      { approver: 'north', comment: 'For all' },
    ]);
    expect((await library.view(commented)).decisions).toMatchObject([{ comment: 'Its own' }]);

    expect((await start('north', 'approve', {}, { seen: {} })).body.total).toBe(0);
    expect((await start('north', 'withdraw', {}, { seen })).status).toBe(400);
    expect((await start('north', 'approve', {}, { seen: { [plain.id]: {} } })).status).toBe(400);
    const many = Array.from({ length: 5000 }, () => [randomUUID(), { version: 1, review: 1 }]);
    expect((await start('north', 'approve', {}, { seen: Object.fromEntries(many) })).status).toBe(
      202,
    );
  });

  test('a filter names up to 5,000 assets by id, and reaches no more than its requester does', async () => {
    const assets = [await waiting('north'), await waiting('north'), await waiting('south')];
    const unknown = Array.from({ length: 4998 }, () => randomUUID());
    const ids = [assets[0].id, assets[2].id, ...unknown];
    const edit = { set: { title: 'Ticked' } };
    expect(await run('north', 'edit', { ids }, { edit })).toMatchObject({ total: 1, changed: 1 });
    const views = await Promise.all(assets.map((asset) => library.view(asset)));
    expect(views.map(({ metadata }) => metadata.title)).toEqual(['Ticked', undefined, undefined]);

    expect((await library.get(`/assets?ids=${assets[1].id}`)).total).toBe(1);
    for (const refused of [[], [...ids, assets[1].id]])
      expect((await start('north', 'edit', { ids: refused }, { edit })).status).toBe(400);
  });

  test('reprocessing after an upgrade leaves a file as it was, if it reads the same', async () => {
    const { id } = await waiting('earlier');
    const { db } = library.services.catalog;
    const version = db.selectFrom('versions').select('derived').where('assetId', '=', id);
    const derived = { ...(await version.executeTakeFirst()).derived, processingVersion: '0.1.0' };
    await db.updateTable('versions').set({ derived }).where('assetId', '=', id).execute();
    const job = await run('admin', 'reprocess', { ids: [id] }, { steps: ['enrich'] });
    expect(job).toMatchObject({ state: 'done', changed: 1 });
    expect(await version.executeTakeFirst()).toEqual({ derived });
  });

  test('a job stops when its requester is removed', async () => {
    const asset = await waiting('left');
    await library.addUser('leaver', 'approver');
    const { body } = await start('leaver', 'approve', { folder: '/left' });
    await library.request('admin', 'DELETE', '/api/users/leaver');
    await expect(library.settle()).rejects.toThrow('has been removed');
    expect([(await library.get(`/jobs/${body.id}`)).state, ...(await statusesOf(asset))]).toEqual([
      'failed',
      'awaiting_approval',
    ]);
  });

  test('a job stops when its requester loses the role for it', async () => {
    const asset = await approved('kept');
    await library.addUser('demoted', 'approver');
    const { body } = await library.post('demoted', '/folders/move', { from: '/kept', to: '/lost' });
    await library.request('admin', 'PATCH', '/api/users/demoted', { role: 'viewer' });
    await expect(library.settle()).rejects.toThrow('no longer has the role approver');
    expect((await library.get(`/jobs/${body.id}`)).state).toBe('failed');
    expect((await library.view(asset)).path).toBe('/kept/a.txt');
  });

  test('a rename is not called done if its requester can no longer reach the folder', async () => {
    await approved('west');
    await library.addUser('west', 'approver', { folders: ['/west', '/coast'] });
    const move = { from: '/west', to: '/coast' };
    const { body } = await library.post('west', '/folders/move', move);
    await library.request('admin', 'PATCH', '/api/users/west', { folders: ['/east'] });
    await expect(library.settle()).rejects.toThrow('can no longer reach /west');
    expect((await library.get(`/jobs/${body.id}`)).state).toBe('failed');
  });

  test('a dry run needs no reason and no folder', async () => {
    await approved('counted');
    for (const action of ['hold', 'move'])
      expect(
        (await start('legal', action, { folder: '/counted' }, { dryRun: true })).body,
      ).toMatchObject({ total: 1 });
  });

  test('approving many passes over withdrawn bytes, and over what came after it was asked for', async () => {
    const bytes = randomUUID();
    const recalled = await approved('recalled', bytes);
    await library.post('legal', `/assets/${recalled.id}/withdraw`);
    const [again, changed, plain] = [
      await waiting('many', 'agency', bytes),
      await waiting('many'),
      await waiting('many'),
    ];
    const { body } = await start('legal', 'approve', { folder: '/many' });
    library.passTime(1000);
    await library.edit('agency', changed, { title: 'Unseen' });
    await library.settle();
    expect(await statusesOf(again, changed, plain)).toEqual([
      'awaiting_approval',
      'awaiting_approval',
      'approved',
    ]);
    expect(
      (await library.get(`/jobs/${body.id}`)).passedOverAssets.map(({ reason }) => reason),
    ).toEqual([
      expect.stringContaining('The same file was withdrawn by legal'),
      expect.stringContaining('has changed since'),
    ]);
  });

  test.each([
    ['hold', { reason: 'Claim' }, 'held'],
    ['withdraw', {}, 'unapproved'],
  ])(
    '%s on a folder reaches a deleted asset, and one that an edit is moving out',
    async (action, more, availability) => {
      const [deleted, leaving] = [await approved(action), await approved(action)];
      await library.request('admin', 'DELETE', `/api/assets/${deleted.id}`);
      await library.edit('agency', leaving, { brand: 'elsewhere' });
      expect(await run('legal', action, { folder: `/${action}` }, more)).toMatchObject({
        total: 2,
        changed: 2,
      });
      await library.post('admin', `/assets/${deleted.id}/restore`);
      for (const asset of [deleted, leaving])
        expect((await library.settled(asset)).availability).toBe(availability);
    },
  );

  test('moving or editing approved assets starts no workflow', async () => {
    const asset = await approved('still');
    await run('legal', 'move', { folder: '/still' }, { folder: '/Moved Here' });
    await run('legal', 'edit', { folder: '/moved-here' }, { edit: { set: { title: 'New' } } });
    expect(await library.view(asset)).toMatchObject({
      workflowId: asset.workflowId,
      live: { path: '/moved-here/a.txt' },
      proposal: null,
    });
    expect((await library.view(asset, 'agency')).metadata.title).toBe('New');
  });

  test('new rules put waiting assets in the queue of the stage that they now need', async () => {
    const asset = await waiting('staged');
    await library.open({
      filing,
      approval: [{ when: { folder: '/staged' }, stages: [{ name: 'legal', group: 'legal' }] }],
    });
    expect((await library.settled(asset)).stage).toBe('legal');
  });
});
