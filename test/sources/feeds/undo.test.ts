import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { onEachSetUp } from '../../support/backends.ts';
import { Library } from '../../support/library.ts';

const FEEDS = [
  'whole',
  'people',
  'later',
  'missing',
  'reviewed',
  'large',
  'claimed',
  'lapsed',
  'early',
  'late',
  'failing',
  'refetched',
  'mended',
  'parent',
  'shelf',
  'proposed',
];

onEachSetUp((environment) => {
  const library = new Library();
  const sourceOf = (feed) => path.join(library.folder, `${feed}.jsonl`);

  beforeAll(async () => {
    const files = path.join(library.folder, 'files');
    mkdirSync(files);
    for (const name of ['good', 'bad', 'other', 'best', 'claimed', 'broken'])
      writeFileSync(path.join(files, `${name}.txt`), `The ${name} file`);
    const settings = (feed) => ({
      sources: [sourceOf(feed)],
      files,
      fields: { modified: 'date' },
      folder: `${feed}/{shelf}`,
      missing: 'retire',
      approval: ['reviewed', 'lapsed', 'early', 'late'].includes(feed) ? 'manual' : 'auto',
      downloadsPerHost: 200,
    });
    const feeds = Object.fromEntries(FEEDS.map((feed) => [feed, settings(feed)]));
    await library.open(
      {
        feeds,
        approval: [
          { when: { folder: '/reviewed' }, approvers: 2 },
          { when: { folder: ['/lapsed', '/early', '/late'] }, approvers: 2 },
        ],
      },
      await environment(),
    );
    for (const name of ['legal', 'brand']) await library.addUser(name, 'approver');
    await library.addUser('viewer', 'viewer');
    for (const name of ['sender', 'editor']) await library.addUser(name, 'contributor');
  });

  const record = (id, file, more) => ({
    id,
    filename: `${id}.txt`,
    url: `${file}.txt`,
    hash: file,
    title: 'Good',
    shelf: 'top',
    date: '2030-01-02',
    ...more,
  });
  const BAD = { title: 'Bad', shelf: 'floor', date: '2030-01-03' };
  const run = (feed, records) => library.import(feed, sourceOf(feed), records);
  const find = async (feed, key, who) =>
    (await library.get(`/assets?feed=${feed}&externalId=${key}`, who)).items[0];
  const outcomeOf = ({ version, sha256, metadata, path: at, status, availability }) => ({
    version,
    sha256,
    metadata,
    at,
    status,
    availability,
  });

  async function undo({ id }, dryRun) {
    const { body } = await library.post('admin', `/imports/${id}/undo`, { dryRun });
    await library.settle();
    return dryRun ? body : library.get(`/jobs/${body.id}`);
  }

  test('every asset goes back, the same records stay out, and a corrected feed comes in', async () => {
    const keys = ['replaced', 'retitled', 'dropped'];
    await run(
      'whole',
      keys.map((key) => record(key, 'good')),
    );
    const seen = () =>
      Promise.all(keys.map(async (key) => outcomeOf(await find('whole', key, 'viewer'))));
    const before = await seen();
    const wrong = [
      record('replaced', 'bad', BAD),
      record('retitled', 'good', BAD),
      record('added', 'bad'),
    ];
    const bad = await run('whole', wrong);
    expect(bad.counts).toMatchObject({ replaced: 1, updated: 1, created: 1, retired: 1 });

    expect(await undo(bad, true)).toMatchObject({ id: null, total: 4, changed: 4 });
    expect((await find('whole', 'retitled')).metadata.title).toBe('Bad');
    expect(await undo(bad)).toMatchObject({ state: 'done', changed: 4, passedOver: 0 });
    expect(await seen()).toEqual(before);
    expect(await find('whole', 'added')).toBeUndefined();

    expect((await run('whole', wrong)).counts).toMatchObject({ unchanged: 3, retired: 0 });
    expect(await seen()).toEqual(before);

    const right = { title: 'Right', date: '2001-01-01' };
    const corrected = await run('whole', [
      record('replaced', 'bad', right),
      record('retitled', 'good', right),
      record('added', 'best'),
    ]);
    expect(corrected.counts).toMatchObject({ replaced: 1, updated: 1, created: 1, retired: 1 });
    expect(await find('whole', 'replaced', 'viewer')).toMatchObject({
      version: 3,
      metadata: { title: 'Right' },
    });
    expect((await find('whole', 'added', 'viewer')).path).toBe('/whole/top/added.txt');
  });

  test("people's later edits, holds and withdrawals stay", async () => {
    const keys = ['edited', 'held', 'withdrawn'];
    const fileOf = (key) => (key === 'held' ? 'other' : 'good');
    await run(
      'people',
      keys.map((key) => record(key, fileOf(key))),
    );
    const bad = await run(
      'people',
      keys.map((key) => record(key, fileOf(key), BAD)),
    );
    const [edited, held, withdrawn] = await Promise.all(keys.map((key) => find('people', key)));
    await library.edit('legal', edited, { credit: 'Later' });
    await library.post('legal', `/assets/${held.id}/hold`, { reason: 'Claim' });
    await library.post('legal', `/assets/${withdrawn.id}/withdraw`);
    await undo(bad);

    expect((await library.view(edited, 'viewer')).metadata).toMatchObject({
      title: 'Good',
      credit: 'Later',
    });
    expect(await library.view(held)).toMatchObject({
      availability: 'held',
      metadata: { title: 'Good' },
    });
    expect(await library.view(withdrawn)).toMatchObject({
      availability: 'unapproved',
      status: 'awaiting_approval',
      metadata: { title: 'Good' },
    });
    await library.decide('legal', withdrawn);
  });

  test("a proposal that comes back stays its sender's, and hidden from a later editor", async () => {
    await run('proposed', [record('a', 'good')]);
    const asset = await find('proposed', 'a');
    await library.upload('sender', 'a.txt', 'A draft', { of: asset, metadata: { note: 'Secret' } });
    const bad = await run('proposed', [record('a', 'bad', BAD)]);
    await library.decide('legal', asset);
    await library.settle();
    expect((await library.edit('editor', asset, { credit: 'Later' })).status).toBe(202);
    await library.settle();
    await undo(bad);

    expect(await library.view(asset)).toMatchObject({
      proposal: { by: 'sender' },
      metadata: { note: 'Secret', credit: 'Later' },
    });
    const seen = [
      await library.view(asset, 'editor'),
      await library.get(`/assets/${asset.id}/metadata`, 'editor'),
    ];
    expect(JSON.stringify(seen)).not.toContain('Secret');
  });

  test('a file that comes back is held, if a copy of it has been put on hold since', async () => {
    await run('claimed', [record('a', 'claimed'), record('copy', 'claimed')]);
    const bad = await run('claimed', [record('a', 'bad'), record('copy', 'claimed')]);
    const copy = await find('claimed', 'copy');
    await library.post('legal', `/assets/${copy.id}/hold`, { reason: 'Claim' });
    await undo(bad);
    expect(await find('claimed', 'a')).toMatchObject({ version: 1, availability: 'held' });
  });

  test("an approver's earlier expiry stays in force, and the import's embargo does not", async () => {
    await run('lapsed', [record('a', 'good')]);
    const asset = await find('lapsed', 'a');
    for (const name of ['legal', 'brand']) await library.decide(name, asset);
    const bad = await run('lapsed', [record('a', 'good', { embargoUntil: '2999-01-01' })]);
    await library.edit('legal', asset, { expiresAt: '2001-01-01' });
    await undo(bad);
    expect((await library.view(asset)).availability).toBe('expired');
    await library.edit('legal', asset, { expiresAt: '2998-01-01' });
    for (const name of ['legal', 'brand']) await library.decide(name, asset);
    expect((await library.view(asset)).availability).toBe('public');
  });

  test.each(['early', 'late'])(
    "an approver's earlier expiry stays in force, although that %s edit was rejected and dropped",
    async (feed) => {
      await run(feed, [record('a', 'good')]);
      const asset = await find(feed, 'a');
      const approve = async () => {
        for (const name of ['legal', 'brand']) await library.decide(name, asset);
      };
      const expire = async () => {
        await library.edit('legal', asset, { expiresAt: '2001-01-01' });
        await library.decide('brand', asset, 'reject');
      };
      await approve();
      if (feed === 'early') await expire();
      const bad = await run(feed, [record('a', 'good', { title: 'Bad' })]);
      if (feed === 'late') {
        await approve();
        await expire();
        await library.edit('brand', asset, { credit: 'Anna' });
      }
      expect((await library.view(asset)).metadata.expiresAt).toBeUndefined();

      expect(await undo(bad)).toMatchObject({ changed: 1 });
      expect((await library.view(asset)).availability).toBe('expired');
    },
  );

  test('an asset that the import created goes, also if it failed after its fetch', async () => {
    writeFileSync(sourceOf('failing'), JSON.stringify(record('a', 'broken')));
    const { body: bad } = await library.post('admin', '/feeds/failing/imports', {});
    await library.settleFailing('enrich');
    expect((await find('failing', 'a')).status).toBe('failed');
    expect(await undo(bad)).toMatchObject({ changed: 1, passedOverAssets: [] });
    expect(await find('failing', 'a')).toBeUndefined();
  });

  test('an asset goes if the import gave it its first file', async () => {
    await run('mended', [record('a', 'absent')]);
    await undo(await run('mended', [record('a', 'bad', BAD)]));
    expect(await find('mended', 'a')).toBeUndefined();
  });

  test('a file that only the undone import managed to fetch is fetched for a corrected record', async () => {
    await run('refetched', [record('a', 'good')]);
    expect((await run('refetched', [record('a', 'late')])).counts.failed).toBe(1);
    writeFileSync(path.join(library.folder, 'files', 'late.txt'), 'The late file');
    await undo(await run('refetched', [record('a', 'late', BAD)]));
    const { sha256 } = await find('refetched', 'a');
    await run('refetched', [record('a', 'late', { title: 'Right' })]);
    expect((await find('refetched', 'a')).sha256).not.toBe(sha256);
  });

  test('an asset that a later import changed is listed and left, until that is undone too', async () => {
    await run('later', [record('a', 'good'), record('b', 'good')]);
    const bad = await run('later', [record('a', 'good', BAD), record('b', 'good', BAD)]);
    const later = await run('later', [
      record('a', 'good', { ...BAD, title: 'Later' }),
      record('b', 'good', BAD),
    ]);
    const left = {
      changed: 1,
      passedOverAssets: [{ path: '/later/floor/a.txt', reason: 'A later import has changed it.' }],
    };
    expect([await undo(bad, true), await undo(bad)]).toMatchObject([left, left]);
    expect(String(await library.get(`/imports/${bad.id}/report.csv`))).toMatch(
      /not undone,a,.*A later import/,
    );
    expect((await find('later', 'a')).metadata.title).toBe('Later');

    await undo(later);
    expect(await undo(bad)).toMatchObject({ total: 1, changed: 1 });
    expect((await find('later', 'a')).metadata.title).toBe('Good');
  });

  test('no import runs during an undo, and what was undone can be taken all the same', async () => {
    const first = await run('missing', [record('a', 'best')]);
    await library.post('admin', `/imports/${first.id}/undo`);
    expect((await library.post('admin', '/feeds/missing/imports', {})).status).toBe(409);
    await library.settle();
    await library.post('admin', '/feeds/missing/imports', { reapply: true });
    await library.settle();
    expect((await find('missing', 'a')).availability).toBe('public');
  });

  test('a review that was half done goes on where it was', async () => {
    await run('reviewed', [record('a', 'best')]);
    const asset = await find('reviewed', 'a');
    await library.decide('legal', asset);
    await undo(await run('reviewed', [record('a', 'bad', BAD)]));
    expect(await library.view(asset)).toMatchObject({
      version: 1,
      status: 'awaiting_approval',
      decisions: [{ approver: 'legal' }],
    });
    expect((await library.decide('brand', asset)).body).toMatchObject({
      availability: 'public',
      metadata: { title: 'Good' },
    });
  });

  test('an import that would retitle over 100 live assets unseen is held, and then starts no workflow', async () => {
    const records = (titled, more) =>
      Array.from({ length: 104 }, (_, id) => record(`r${id}`, 'best', id < titled && more));
    await run('large', records(0));
    const { workflowId } = await find('large', 'r0');
    expect((await run('large', records(104, { cost: 7 }))).state).toBe('done');
    expect((await run('large', records(100, { title: 'Few' }))).state).toBe('done');

    const held = await run('large', records(101, { title: 'Many' }));
    expect(held).toMatchObject({
      state: 'held',
      holdReasons: [expect.stringContaining('104 live assets')],
    });
    expect(held.examples[0].changes).toEqual([
      { field: 'title', from: expect.stringMatching(/^(Few|Good)$/), to: 'Many' },
    ]);
    await library.post('admin', `/imports/${held.id}/confirm`);
    await library.settle();
    expect(await find('large', 'r0')).toMatchObject({
      workflowId,
      proposal: null,
      metadata: { title: 'Many' },
    });
  });

  test.each([
    ['parent', '/parent', '/renamed', '/renamed/top/a.txt'],
    ['shelf', '/shelf/top', '/shelf/upper', '/shelf/upper/a.txt'],
  ])(
    'an asset goes back to its folder after a rename of its %s',
    async (feed, from, to, expected) => {
      const others = [record('b', 'other'), record('c', 'best')];
      await run(feed, [record('a', 'good'), ...others]);
      const bad = await run(feed, [record('a', 'good', BAD), others[0], record('c', 'best', BAD)]);
      await library.post('legal', `/assets/${(await find(feed, 'c')).id}/move`, {
        folder: `/${feed}/kept`,
      });
      expect((await library.post('legal', '/folders/move', { from, to })).status).toBe(202);
      await library.settle();
      await library.post('admin', `/imports/${bad.id}/undo`, {});
      await library.settle();

      expect(await find(feed, 'a', 'viewer')).toMatchObject({
        path: expected,
        metadata: { title: 'Good' },
      });
      expect((await find(feed, 'a')).status).toBe('approved');
      expect((await find(feed, 'c', 'viewer')).path).toMatch(/\/kept\/c.txt$/);
    },
  );
});
