import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from '@jest/globals';
import sharp from 'sharp';
import { exportedSidecar } from '../../../src/processing/media/embedded/exported-sidecar.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { Library } from '../../support/library.ts';
import { picture } from '../../support/pictures.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { writeStandInModel } from '../../support/stand-in-model.ts';

const TERMS = [
  'Colours > Red',
  'Colours > Blue',
  'Range > Alpha',
  'Range > Beta',
  'Shot > Top',
  'Shot > Foot',
];
let pictures = 0;

/** The stand-in model sees colours by region. Each kind has its own, and each picture differs a little. */
function pictureOf(kind) {
  const [left, top, fill] = {
    alpha: [0, 0, '#0c0'],
    beta: [32, 32, '#0c0'],
    other: [32, 0, '#c0c'],
    red: [0, 0, '#e00'],
  }[kind];
  const size = kind === 'red' ? 64 : 30 + (pictures % 3);
  const svg = `<svg width="64" height="${64}"><rect width="64" height="64" fill="#333"/><rect x="${left}" y="${top}" width="${size}" height="${size}" fill="${fill}"/><rect x="${pictures++ % 60}" y="62" width="4" height="2" fill="#888"/></svg>`;
  return sharp(Buffer.from(svg)).png().toBuffer();
}

onEachSetUp((environment) => {
  const library = new Library();
  let config, folder;

  const withTerms = (terms, more) => {
    const taxonomy = path.join(folder, `${pictures++}.txt`);
    writeFileSync(taxonomy, terms.join('\n'));
    return { ...config, taxonomy, ...more };
  };
  const upload = (kind, fields, who = 'admin') =>
    library.upload(who, `${kind}.png`, pictureOf(kind), fields);
  const routeOf = (term, { id }) => `/api/terms/${encodeURIComponent(term)}/examples/${id}`;
  const mark = (term, asset, is = true, who = 'admin') =>
    library.request(who, 'PUT', routeOf(term, asset), { is });
  const termOf = async (term) => (await library.get('/terms')).items.find((it) => it.path === term);

  async function teach(term, kind, count = 3) {
    const assets = [];
    while (assets.length < count) assets.push(await upload(kind));
    for (const asset of assets) expect((await mark(term, asset)).status).toBe(204);
    return assets;
  }

  async function run(request) {
    const { body } = await library.post('admin', '/jobs', { filter: {}, ...request });
    await library.settle();
    return library.get(`/jobs/${body.id}`);
  }

  beforeEach(async () => {
    folder = scratchFolder();
    config = {
      tagging: { model: writeStandInModel(path.join(folder, 'model')) },
      approval: [{ auto: true }],
    };
    config = withTerms(TERMS);
    await library.open(config, { ...(await environment()), MILLRACE_DATA: folder });
  });

  test('examples give a term to new assets at once, and to existing ones with no run', async () => {
    const [earlier, red] = [await upload('alpha'), await upload('red')];
    await teach('Range > Alpha', 'alpha');
    expect(await upload('alpha')).toMatchObject({
      terms: ['Range > Alpha'],
      tags: [{ label: 'Alpha', source: 'model', from: 'examples' }],
    });
    expect((await upload('beta')).terms).toEqual([]);

    const embeddings = () =>
      library.services.catalog.db.selectFrom('embeddings').selectAll().orderBy('seq').execute();
    const stored = await embeddings();
    expect(await run({ action: 'reprocess', steps: ['tag'] })).toMatchObject({
      state: 'done',
      changed: 7,
    });
    expect(await library.view(earlier)).toMatchObject({
      status: 'approved',
      terms: ['Range > Alpha'],
      workflowId: earlier.workflowId,
    });
    expect((await library.get('/assets?live=true&term=Alpha')).total).toBe(5);
    expect([await library.view(red), red.tags]).toEqual([
      red,
      [expect.objectContaining({ from: 'name' })],
    ]);
    expect(await embeddings()).toEqual(stored);
  });

  test('an approver may score again what they can reach, and start no run', async () => {
    await library.addUser('carl', 'contributor');
    await library.addUser('anna', 'approver');
    const [earlier, text] = [await upload('alpha'), await library.upload('admin', 'a.txt', 'a')];
    await teach('Range > Alpha', 'alpha');
    const start = (who, steps) =>
      library.post(who, '/jobs', { action: 'reprocess', steps, filter: {} });
    for (const [who, steps] of [['carl', ['tag']], ['anna'], ['anna', ['tag', 'enrich']]])
      expect((await start(who, steps)).status).toBe(403);
    await library.addUser('sam', 'approver', { folders: ['/south'] });
    expect((await start('sam', ['tag'])).body.total).toBe(0);

    const { body } = await start('anna', ['tag']);
    await library.settle();
    expect(await library.get(`/jobs/${body.id}`)).toMatchObject({
      state: 'done',
      changed: 4,
      passedOverAssets: [{ id: text.id, reason: expect.stringContaining('only an admin') }],
    });
    expect(await library.view(earlier)).toMatchObject({
      terms: ['Range > Alpha'],
      workflowId: earlier.workflowId,
    });
    expect((await library.view(text)).workflowId).toBe(text.workflowId);
  });

  test('new terms that call for another review are left to an admin', async () => {
    await library.addUser('anna', 'approver');
    await library.open({ ...config, approval: [{ when: { term: 'Alpha' }, approvers: 2 }] });
    const earlier = await upload('alpha');
    await teach('Range > Alpha', 'alpha');
    const { body } = await library.post('anna', '/jobs', {
      action: 'reprocess',
      steps: ['tag'],
      filter: { ids: [earlier.id] },
    });
    await library.settle();
    expect(await library.get(`/jobs/${body.id}`)).toMatchObject({ changed: 0, passedOver: 1 });
    expect(await library.view(earlier)).toMatchObject({
      terms: [],
      workflowId: earlier.workflowId,
    });
  });

  test('a filter teaches, suggestions leave out what is judged, and estimates need enough examples', async () => {
    for (let count = 0; count < 5; count++)
      for (const kind of ['alpha', 'beta']) await upload(kind, { metadata: { line: kind } });
    const unlabelled = await upload('alpha');
    await run({ action: 'teach', term: 'Alpha', filter: { meta: 'line:alpha' } });
    const { items } = await library.get('/terms/Alpha/suggestions');
    expect([items[0].id, items.length]).toEqual([unlabelled.id, 6]);
    await mark('Beta', items[1]);
    expect(await termOf('Range > Alpha')).toEqual({
      path: 'Range > Alpha',
      assets: 0,
      examples: 5,
      counterExamples: 0,
      precision: 1,
      recall: 1,
    });
    expect(await termOf('Range > Beta')).toMatchObject({
      examples: 1,
      precision: null,
      recall: null,
    });
    expect((await library.get('/assets?exampleOf=Range > Alpha')).total).toBe(5);
    expect((await mark('Gamma', unlabelled)).body.detail).toContain('no term "Gamma"');
  });

  test("an approver's correction teaches at once, and a contributor's only once a person has approved it", async () => {
    await library.addUser('carl', 'contributor');
    await library.addUser('anna', 'approver');
    const correct = (who, { id }, edit) =>
      library.request(who, 'PATCH', `/api/assets/${id}/metadata`, edit);
    await correct('anna', await upload('alpha'), { addTags: ['alpha', 'no such term'] });
    expect((await termOf('Range > Alpha')).examples).toBe(1);

    const [refused, accepted] = [await upload('red', {}, 'carl'), await upload('red', {}, 'carl')];
    expect((await mark('Red', refused, false, 'carl')).status).toBe(403);
    for (const asset of [refused, accepted]) await correct('carl', asset, { removeTags: ['Red'] });
    await library.decide('anna', await library.settled(refused), 'reject');
    await library.edit('anna', refused, { title: 'Builds on the live revision' });
    expect((await termOf('Colours > Red')).counterExamples).toBe(0);
    expect((await upload('red')).terms).toEqual(['Colours > Red']);

    await library.decide('anna', accepted);
    expect((await termOf('Colours > Red')).counterExamples).toBe(1);
    expect((await upload('red')).terms).toEqual([]);
    await library.request('anna', 'DELETE', routeOf('Red', accepted));
    expect((await upload('red')).terms).toEqual(['Colours > Red']);
  });

  test('corrections outlast a new version, also once the model has learned from them', async () => {
    const asset = await upload('red');
    const correct = (edit) =>
      library.request('admin', 'PATCH', `/api/assets/${asset.id}/metadata`, edit);
    await correct({ addTags: ['Alpha'], removeTags: ['Red'] });
    await run({ action: 'reprocess', steps: ['tag'] });
    await correct({ addTags: ['summer'] });
    expect((await upload('other', { of: asset })).terms).toContain('Range > Alpha');
    const { tagEdits } = await library.services.catalog.db
      .selectFrom('assets')
      .select('tagEdits')
      .executeTakeFirst();
    expect(tagEdits.removed).toEqual(['Red']);
  });

  test("counts leave out what is outside a caller's folders, and suggestions what is retired", async () => {
    const feed = path.join(folder, 'feed.jsonl');
    const vendor = { sources: [feed], files: folder, approval: 'auto', missing: 'retire' };
    await library.apply({ ...config, feeds: { vendor } });
    await teach('Range > Alpha', 'alpha', 1);
    await library.addUser('limited', 'approver', { folders: ['/elsewhere'] });
    expect((await library.get('/terms/Alpha', 'limited')).examples).toBe(0);

    writeFileSync(path.join(folder, 'a.png'), await pictureOf('alpha'));
    const records = ['kept', 'retired'].map((id) => ({ id, url: 'a.png' }));
    for (const count of [2, 1]) await library.import('vendor', feed, records.slice(0, count));
    const { items } = await library.get('/terms/Alpha/suggestions');
    expect(items).toMatchObject([{ externalId: 'kept' }]);
  });

  test('nothing is taught by a file that waits unseen, or taught again by an approval', async () => {
    await library.open({ ...config, approval: [] });
    await library.addUser('carl', 'contributor');
    const asset = await upload('alpha', {}, 'carl');
    await library.request('admin', 'PATCH', `/api/assets/${asset.id}/metadata`, {
      addTags: ['Alpha'],
    });
    await library.request('admin', 'DELETE', routeOf('Alpha', asset));
    await library.decide('admin', asset);
    await upload('red', { of: asset }, 'carl');
    await run({ action: 'teach', term: 'Beta' });
    await run({ action: 'edit', edit: { addTags: ['Top'] } });
    const examples = await library.services.catalog.db
      .selectFrom('examples')
      .select('arrival')
      .execute();
    expect(examples.filter(({ arrival }) => arrival === 2)).toEqual([]);
    expect([
      (await termOf('Range > Alpha')).examples,
      (await termOf('Range > Beta')).examples,
    ]).toEqual([0, 0]);
  });

  test("a correction confirms a weak tag, spares a broader term, and follows its term's new path", async () => {
    const terms = [...TERMS, 'Colours > Red > Cherry'];
    const correct = ({ id }, edit) =>
      library.request('admin', 'PATCH', `/api/assets/${id}/metadata`, edit);
    await library.apply(withTerms(terms, { mapping: { threshold: 1 } }));
    await library.settle();
    const unsure = await library.upload('admin', 'a.png', picture({ color: '#844' }));
    expect(unsure).toMatchObject({ terms: [], tags: [{ label: 'Red' }] });
    await correct(unsure, { addTags: ['red'] });
    expect((await library.view(unsure)).terms).toEqual(['Colours > Red']);
    await correct(await upload('red'), { removeTags: ['Red'], addTags: ['Cherry'] });
    expect(await termOf('Colours > Red')).toMatchObject({ examples: 1, counterExamples: 0 });

    const asset = await upload('alpha');
    await correct(asset, { addTags: ['range > alpha'] });
    await upload('other', { of: asset });
    await library.apply(withTerms(terms.map((term) => term.replace('Range', 'Lines'))));
    await library.settle();
    expect(await library.view(asset)).toMatchObject({
      status: 'approved',
      terms: expect.arrayContaining(['Lines > Alpha']),
      tags: expect.not.arrayContaining([expect.objectContaining({ label: 'range > alpha' })]),
    });
  });

  test("a contributor's sidecar does not take away the tag that a rule asks about", async () => {
    await library.open({
      ...config,
      approval: [{ when: { term: 'Red' }, approvers: 1 }, { auto: true }],
    });
    await library.addUser('carl', 'contributor');
    const sidecar = exportedSidecar({}, [], { added: ['summer'], removed: ['Red'] });
    expect(await upload('red', { sidecar }, 'carl')).toMatchObject({
      status: 'awaiting_approval',
      tags: [{ label: 'Red' }, { label: 'summer' }],
    });
    expect(await upload('red', { sidecar })).toMatchObject({
      status: 'approved',
      tags: [{ label: 'summer' }],
    });
  });

  test('a retired example outlasts a change of model, and a deleted one teaches nothing', async () => {
    const feed = path.join(folder, 'feed.jsonl');
    const vendor = { sources: [feed], files: folder, approval: 'auto', missing: 'retire' };
    config.feeds = { vendor };
    await library.open(config);
    for (const kind of ['alpha', 'other'])
      writeFileSync(path.join(folder, `${kind}.png`), await pictureOf(kind));
    const records = ['other', 'alpha'].map((id) => ({ id, url: `${id}.png` }));
    await library.import('vendor', feed, records);
    const [example] = (await library.get('/assets?externalId=alpha')).items;
    await mark('Alpha', example);
    await library.import('vendor', feed, records.slice(0, 1));

    const model = writeStandInModel(path.join(folder, 'next'), { variant: 2 });
    await library.open({ ...config, tagging: { model } });
    await library.catchUpOnExamples();
    expect((await upload('alpha')).terms).toEqual(['Range > Alpha']);
    expect((await library.request('admin', 'DELETE', routeOf('Alpha', example))).status).toBe(204);

    const [wrong] = await teach('Range > Beta', 'beta', 1);
    expect((await upload('beta')).terms).toEqual(['Range > Beta']);
    await library.request('admin', 'DELETE', `/api/assets/${wrong.id}`);
    expect([(await termOf('Range > Beta')).examples, (await upload('beta')).terms]).toEqual([
      0,
      [],
    ]);
    await library.post('admin', `/assets/${wrong.id}/restore`);
    expect((await upload('beta')).terms).toEqual(['Range > Beta']);
  });

  test('a plan counts what the latest marks will retag', async () => {
    await upload('alpha');
    const examples = [await upload('alpha'), await upload('alpha')];
    for (const asset of examples) await mark('Alpha', asset);
    expect((await library.plan(withTerms([...TERMS, 'Gamma']))).counts.retagged).toBe(3);
  });

  test('a term that comes back keeps its own examples', async () => {
    await teach('Range > Alpha', 'alpha', 1);
    await teach('Range > Beta', 'beta', 2);
    for (const gone of ['Beta', 'Alpha'])
      await library.apply(withTerms(TERMS.filter((it) => !it.endsWith(gone))));
    expect((await termOf('Range > Beta')).examples).toBe(2);
  });

  test('examples follow a renamed term, and the plan and the job score again with no run', async () => {
    const [example] = await teach('Range > Alpha', 'alpha');
    const red = await upload('red');
    await run({ action: 'reprocess', steps: ['tag'] });
    const renamed = TERMS.map((term) =>
      term.replace('Alpha', 'First').replace('Colours > Red', 'Hues > Red hot'),
    );
    const { plan } = await library.apply(withTerms(renamed));
    expect(plan).toMatchObject({
      taughtTerms: [{ from: 'Range > Alpha', to: 'Range > First' }],
      counts: { retagged: 4, needSteps: 0 },
    });
    expect(plan.examples[0].after).toEqual([expect.stringMatching(/First|Red hot/)]);
    await library.settle();
    expect(await library.view(example)).toMatchObject({
      terms: ['Range > First'],
      workflowId: example.workflowId,
    });
    expect((await library.view(red)).terms).toEqual(['Hues > Red hot']);
    expect((await upload('alpha')).terms).toEqual(['Range > First']);
  });

  test('an example stays the picture that was marked, outlasts a change of model, and goes with a purge', async () => {
    const [example] = await teach('Range > Alpha', 'alpha', 1);
    await upload('other', { of: example });
    const model = writeStandInModel(path.join(folder, 'next'), { variant: 2 });
    await library.open({ ...config, tagging: { model } });
    await library.catchUpOnExamples();
    expect([(await upload('alpha')).terms, (await upload('other')).terms]).toEqual([
      ['Range > Alpha'],
      [],
    ]);

    await library.request('admin', 'DELETE', `/api/assets/${example.id}`);
    await library.post('admin', `/assets/${example.id}/purge`);
    expect([(await termOf('Range > Alpha')).examples, (await upload('alpha')).terms]).toEqual([
      0,
      [],
    ]);
  });

  test('a branch of oneOf gives one term beside what the picture shows, and never its heading', async () => {
    await library.open({ ...config, mapping: { oneOf: ['Shot'] } });
    const tops = await teach('Shot > Top', 'alpha');
    await teach('Shot > Foot', 'beta');
    for (const asset of tops) await mark('Range > Alpha', asset);
    expect((await upload('alpha')).terms).toEqual(['Range > Alpha', 'Shot > Top']);
    const red = await upload('red');
    expect(red.terms).toEqual(['Colours > Red', expect.stringMatching(/^Shot > /)]);
    expect(red.tags[0].confidence).toBeGreaterThan(0.9);
    const told = await upload('alpha', { metadata: { keywords: ['shot', 'foot'] } });
    expect(told.terms).toEqual(['Range > Alpha', 'Shot > Foot']);
    await mark('Foot', tops[0]);
    expect([(await termOf('Shot > Top')).examples, (await termOf('Shot > Foot')).examples]).toEqual(
      [2, 4],
    );
    expect((await mark('Shot', red)).body.detail).toContain('Teach the terms below it');
    expect((await termOf('Shot')).isGroup).toBe(true);
    await expect(library.plan({ ...config, mapping: { oneOf: ['Angle'] } })).rejects.toThrow(
      'mapping.oneOf.0',
    );
  });
});
