import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { findAssets } from '../../../src/assets/search/find-assets.ts';
import { act } from '../../../src/operations/jobs/actions.ts';
import { commandImport, requestImport } from '../../../src/sources/feeds/imports.ts';
import { hashOfValue } from '../../../src/sources/feeds/planning/record-hash.ts';
import { holdReasons } from '../../../src/sources/feeds/planning/holds.ts';
import { TestFeed } from '../../support/feeds.ts';
import { onEachEngine } from '../../support/services.ts';

const record = (id, more) => ({
  id,
  url: `https://cdn.example/${id}`,
  hash: 'h',
  modified: '2030-01-02',
  title: 'A',
  ...more,
});
const many = (count, more) => Array.from({ length: count }, (_, id) => record(`${id}`, more));

onEachEngine((services) => {
  const feed = (settings) =>
    new TestFeed(services, {
      sources: ['a.jsonl'],
      ignore: ['exported'],
      obsolete: { field: 'status', values: 'Gone' },
      ...settings,
    });
  const countsOf = async (it, records, options) =>
    (await it.write('a.jsonl', records).run(options)).counts;
  const find = async (it, filter) =>
    (await findAssets(services.catalog, { feed: it.name, ...filter }, { limit: 200 })).assets;

  test.each([
    ['a re-signed URL', { url: 'https://other.example/1?sig=2' }, 'unchanged'],
    [
      'an ignored field, a blank one and white space',
      { exported: 'now', note: '', title: ' A ' },
      'unchanged',
    ],
    ['a later date alone', { modified: '2030-05-05' }, 'unchanged'],
    ['an older record', { modified: '2029-01-01', hash: 'old', title: 'Old' }, 'unchanged'],
    ['new metadata', { title: 'B' }, 'updated'],
    ['a new hash', { hash: 'new' }, 'replaced'],
  ])('%s is %j, and then no change', async (_, change, outcome) => {
    const it = feed();
    await countsOf(it, [record('1')]);
    const reordered = Object.fromEntries(Object.entries(record('1', change)).reverse());
    expect(await countsOf(it, [reordered])).toEqual({ records: 1, [outcome]: 1 });
    expect(await countsOf(it, [reordered])).toEqual({ records: 1, unchanged: 1 });
  });

  test.each([
    ['expires_at', 'expiresAt'],
    ['Expiry Date', 'expiresAt'],
    ['expiration', 'expiresAt'],
    ['embargo_until', 'embargoUntil'],
    ['Embargo', 'embargoUntil'],
    ['licence_end_date', 'licenseEndDate'],
  ])(
    'the column %s is %s, unless it is ignored or `fields` names another',
    async (column, field) => {
      const metadataWith = async (settings) => {
        const it = feed(settings).write('a.jsonl', [record('1', { [column]: '2030-03-14' })]);
        return (await it.run()).changes[0].metadata;
      };
      expect(await metadataWith()).toHaveProperty(field, '2030-03-14');
      expect(await metadataWith({ fields: { [field]: 'other' } })).not.toHaveProperty(field);
      expect(await metadataWith({ ignore: [column] })).not.toHaveProperty(field);
    },
  );

  test('a column that says there is no embargo sets none, and an unclear one is kept', async () => {
    const records = [false, 'No', true].map((embargo, id) => record(`${id}`, { embargo }));
    const { changes } = await feed().write('a.jsonl', records).run();
    expect(changes.map(({ metadata }) => metadata.embargoUntil)).toEqual([
      undefined,
      undefined,
      true,
    ]);
  });

  test('with no hash, the date decides', async () => {
    const it = feed();
    await countsOf(it, [record('1', { hash: null })]);
    const respelled = { hash: null, modified: '2 Jan 2030', url: 'https://cdn.example/1?sig=2' };
    expect(await countsOf(it, [record('1', respelled)])).toMatchObject({ unchanged: 1 });
    expect(await countsOf(it, [record('1', { hash: null, modified: '2030-01-03' })])).toMatchObject(
      { replaced: 1 },
    );
  });

  test('a run restores what the feed retired, but not what a person deleted or purged', async () => {
    const it = feed({ missing: 'retire' });
    await countsOf(it, many(4));
    const [purged, deleted] = await find(it);
    for (const { id } of [purged, deleted]) await act(services, id, { action: 'delete' });
    await act(services, purged.id, { action: 'purge' });

    const obsolete = [record('0', { status: 'gone' }), record('new', { status: 'gone' })];
    expect(await countsOf(it, obsolete)).toEqual({ records: 2, obsolete: 2, retired: 2 });
    expect(await find(it, { status: 'retired' })).toHaveLength(2);
    expect(await countsOf(it, many(4, { title: 'B' }))).toEqual({
      records: 4,
      updated: 2,
      unchanged: 2,
    });
    expect((await find(it, { q: 'B' })).map(({ retiredAt }) => retiredAt)).toEqual([null, null]);
  });

  test('an older record does not bring back what a newer one retired', async () => {
    const it = feed();
    await countsOf(it, [record('1')]);
    await countsOf(it, [record('1', { status: 'gone', modified: '2030-03-01' })]);
    expect(await it.write('a.jsonl', [record('1')]).run()).toMatchObject({
      counts: { unchanged: 1 },
      notes: [expect.stringMatching(/because older than .*: 1\./)],
    });
  });

  test('a record that is bad or unreadable is not missing', async () => {
    const it = feed({ missing: 'retire' });
    await countsOf(it, many(2));
    expect(
      await countsOf(it, [record('0'), record('1', { url: '', hash: '' })]),
    ).not.toHaveProperty('retired');
    expect(await countsOf(it, `${JSON.stringify(record('0'))}\n{"id":"1",\n`)).not.toHaveProperty(
      'retired',
    );
  });

  test('a large loss is held until confirmed, or replaced by the next run', async () => {
    const it = feed({ missing: 'retire' });
    await countsOf(it, many(30));
    const first = await it.write('a.jsonl', many(19)).run();
    expect(first).toMatchObject({
      state: 'held',
      counts: { retired: 11 },
      holdReasons: { length: 2 },
    });
    const second = await it.run();
    expect((await it.finish(first.id)).state).toBe('cancelled');
    expect(await find(it, { status: 'retired' })).toEqual([]);

    await commandImport(services.catalog, second.id, 'confirm');
    await expect(requestImport(services.catalog, it.name, {}, 'test')).rejects.toThrow(
      'still running',
    );
    expect(await it.finish(second.id)).toMatchObject({ state: 'done', counts: { retired: 11 } });
    expect((await it.write('a.jsonl', many(9)).run()).state).toBe('done');
  });

  test('a dry run changes nothing, and phases retire nothing', async () => {
    const it = feed({ missing: 'retire', folder: '{title}' });
    const dry = await it
      .write('a.jsonl', many(5, { filename: 'My Kayak.JPG' }))
      .run({ dryRun: true });
    expect([dry.counts.created, dry.examples[0].path]).toEqual([5, '/a/my-kayak.jpg']);
    expect(await find(it)).toEqual([]);
    expect(await countsOf(it, many(5), { limit: 2 })).toEqual({ records: 2, created: 2 });
    expect(await countsOf(it, many(5), { limit: 2 })).toEqual({
      records: 4,
      created: 2,
      unchanged: 2,
    });
    expect(await countsOf(it, many(5).slice(3), { where: { ID: ['4'] } })).toEqual({
      records: 1,
      created: 1,
    });
  });
});

test('a run that would queue over 10,000 manual approvals is held', () => {
  const stakes = (created, isManual) => ({
    counts: { created, replaced: 0, updated: 0, retired: 0 },
    sourceCounts: {},
    isManual,
  });
  const reasons = [stakes(10_000, true), stakes(10_001, false), stakes(10_001, true)].map(
    holdReasons,
  );
  expect(reasons.map(({ length }) => length)).toEqual([0, 0, 1]);
});

test("a record's print ignores the order of its fields, and notices two values changing places", () => {
  const word = fc.stringMatching(/^[a-z0-9]{1,12}$/);
  const words = fc.uniqueArray(word, { minLength: 4, maxLength: 4 });
  const property = fc.property(words, ([a, b, x, y]) => {
    const print = hashOfValue({ [a]: x, [b]: y }, 1);
    expect(hashOfValue({ [b]: y, [a]: x }, 1)).toBe(print);
    expect(hashOfValue({ [a]: y, [b]: x }, 1)).not.toBe(print);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
