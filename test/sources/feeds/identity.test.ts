import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { onEachSetUp } from '../../support/backends.ts';
import { jsonLines } from '../../support/feeds.ts';
import { startFileServer } from '../../support/file-server.ts';
import { VendorLibrary } from '../../support/vendor-library.ts';

/** What each path has. A token is good for one run. */
const served = new Map();
let [tokens, downloads] = [0, 0];
const vendor = await startFileServer(({ url }, response) => {
  downloads++;
  const text = served.get(url);
  response.writeHead(text ? 200 : 404, { 'content-type': 'text/plain' }).end(text);
});
afterAll(() => vendor.close());

/** A URL that has never been seen, which may end in a name. */
function link(text, name) {
  const at = `/v3/token${++tokens}${name ? `/${name}` : ''}`;
  served.set(at, text);
  return vendor.url + at;
}

/** Ways to list files, each given as `[label, text]`, in which only the label or the bytes last. */
const LISTINGS = {
  'names in URLs': (files) => ({ url: files.map(([label, text]) => link(text, `${label}.txt`)) }),
  'a column of names': (files) => ({
    url: files.map(([, text]) => link(text)).join(),
    filename: files.map(([label]) => `${label}.txt`).join(),
  }),
  "Airtable's cells": (files) => ({
    url: files.map(([label, text]) => `${label}.txt (${link(text)})`).join(),
  }),
  'attachment ids': (files) => ({
    url: files.map(([label, text]) => ({ id: label, url: link(text), filename: 'image.txt' })),
  }),
  'bytes alone': (files) => ({ url: files.map(([, text]) => link(text, 'original.txt')) }),
};

onEachSetUp((environment) => {
  const library = new VendorLibrary();
  const source = path.join(library.folder, 'feed.jsonl');
  const unused = Array.from({ length: 22 }, (_, at) => `vendor${at}`);
  beforeAll(async () => {
    const feeds = Object.fromEntries(unused.map((name) => [name, { sources: source }]));
    const columns = { sources: source, fields: { url: 'image_1' } };
    const auto = { sources: source, approval: 'auto' };
    const hashed = { sources: source, fields: { hash: 'etag' } };
    await library.openWith({ ...feeds, columns, auto, hashed }, await environment());
  });

  async function send(record, options) {
    writeFileSync(source, jsonLines([{ id: 'sku-1', ...record }]));
    const result = await library.run(options);
    served.clear();
    return result;
  }
  const facts = async () =>
    (await library.assets()).map(({ id, text, version, status }) => ({
      id,
      text,
      version,
      status,
    }));

  async function approved(record, feed = unused.pop()) {
    library.feed = feed;
    await send(record);
    await library.approveAll();
    return facts();
  }

  async function undo({ id }) {
    await library.post('admin', `/imports/${id}/undo`, {});
    await library.settle();
  }

  const FILES = [
    ['front', 'a'],
    ['side', 'b'],
  ];

  test.each(Object.keys(LISTINGS))(
    'assets keep their approvals through new tokens, by %s',
    async (kind) => {
      const recordOf = LISTINGS[kind];
      const before = await approved(recordOf(FILES));
      expect(before).toMatchObject(Array(2).fill({ status: 'approved' }));

      downloads = 0;
      const { counts } = await send(recordOf(FILES), { dryRun: true });
      expect([counts, downloads]).toEqual(
        kind === 'bytes alone' ? [{ unchanged: 2 }, 2] : [{ replaced: 2 }, 0],
      );
      await send(recordOf(FILES));
      expect(await facts()).toEqual(before);

      await send(
        recordOf([
          ['top', 'c'],
          ['side', 'b2'],
          ['front', 'a'],
        ]),
      );
      const after = (await facts()).filter(({ status }) => status !== 'retired');
      expect(after.map(({ id, text }) => [text, before.findIndex((it) => it.id === id)])).toEqual([
        ['a', 0],
        ['b2', kind === 'bytes alone' ? -1 : 1],
        ['c', -1],
      ]);
    },
  );

  test("so does a record's only file", async () => {
    const before = await approved({ url: link('a') });
    await send({ url: link('a') });
    expect(await facts()).toEqual(before);
  });

  test("new tokens do not undo a person's retouch, though a new file does", async () => {
    const [{ id }] = await approved({ url: link('a'), title: 'One' });
    await library.approved('retouched.txt', 'retouched', { of: { id } });
    await send({ url: link('a'), title: 'One' });
    expect(await facts()).toEqual([{ id, text: 'retouched', version: 2, status: 'approved' }]);
    for (const title of ['Two', 'Three']) await send({ url: link('a'), title });
    expect(await library.assets()).toMatchObject([
      { text: 'retouched', metadata: { title: 'Three' } },
    ]);
    const bad = await send({ url: link('b'), title: 'Three' });
    expect(await facts()).toMatchObject([{ text: 'b', version: 3 }]);
    await undo(bad);
    await send({ url: link('a'), title: 'Three' });
    expect(await facts()).toMatchObject([{ text: 'retouched' }]);
  });

  test.each(['lasting', 'expiring'])(
    "with %s URLs, new metadata passes over another's rejected file",
    async (kind) => {
      const url = link('a');
      const [{ id }] = await approved({ url, title: 'One' });
      await library.decide(
        'admin',
        await library.upload('admin', 'b.txt', 'b', { of: { id } }),
        'reject',
      );
      await send({ url: kind === 'lasting' ? url : link('a'), title: 'Two' });
      expect(await library.assets()).toMatchObject([
        { text: 'a', status: 'awaiting_approval', metadata: { title: 'Two' } },
      ]);
    },
  );

  test('what was undone does not come back under new tokens, unless it is asked to', async () => {
    const recordOf = LISTINGS['attachment ids'];
    library.feed = unused.pop();
    await undo(await send(recordOf(FILES)));
    expect((await send(recordOf(FILES))).counts).toEqual({ unchanged: 2 });
    expect((await send(recordOf(FILES), { reapply: true })).counts).toEqual({ created: 2 });

    const before = await approved({ url: link('good') });
    await undo(await send({ url: link('bad') }));
    expect((await send({ url: link('bad') })).counts).toEqual({ unchanged: 1 });
    expect((await send({ url: link(undefined) })).counts).toEqual({ rejected: 1 });
    expect(await facts()).toEqual(before);
    await send({ url: link('better') });
    expect(await facts()).toMatchObject([{ text: 'better' }]);
  });

  test('new tokens alone do not hold an import that needs no review, but new files do', async () => {
    const ids = Array.from({ length: 101 }, (_, at) => String(at));
    const run = (textOf, options) => {
      writeFileSync(source, jsonLines(ids.map((id) => ({ id, url: link(textOf(id)) }))));
      return library.run(options);
    };
    library.feed = 'auto';
    await run(String);
    expect((await run(String, { dryRun: true })).holdReasons).toEqual([]);
    expect(await run(() => 'placeholder')).toMatchObject({ state: 'held' });
  });

  test("an attachment's id counts also in a record that has a hash", async () => {
    const recordOf = LISTINGS['attachment ids'];
    const before = await approved({ ...recordOf(FILES), etag: '1' }, 'hashed');
    await send({ ...recordOf([FILES[0], ['side', 'b2']]), etag: '2' });
    expect(await facts()).toMatchObject([
      { id: before[0].id, version: 1 },
      { id: before[1].id, text: 'b2' },
    ]);
  });

  test('an undone file with a hash stays undone under a new attachment id', async () => {
    const recordOf = (id, etag) => ({ id: 'sku-2', etag, url: [{ id, url: link(etag) }] });
    library.feed = 'hashed';
    await send(recordOf('first', 'good'));
    await undo(await send(recordOf('second', 'bad')));
    expect((await send(recordOf('third', 'bad'))).counts).toEqual({ unchanged: 1 });
  });

  test('a deleted asset does not keep out the one new file of its record', async () => {
    const [first] = await approved({ url: [link('a'), link('b')] });
    await library.request('admin', 'DELETE', `/api/assets/${first.id}`);
    expect((await send({ url: [link('c')] })).counts).toEqual({ created: 1, retired: 1 });
  });

  test('a file that cannot be compared is neither a new asset nor a dropped one', async () => {
    const before = await approved({ url: [link('a'), link('b')] });
    const { counts } = await send({ url: [link('a'), link(undefined)] });
    expect([counts, await facts()]).toEqual([{ unchanged: 1, rejected: 1 }, before]);
  });

  test.each(Object.entries(LISTINGS))(
    'with %s, deleted and purged assets do not come back under new tokens',
    async (_, recordOf) => {
      const [one, other] = await approved(recordOf(FILES));
      for (const { id } of [one, other])
        await library.request('admin', 'DELETE', `/api/assets/${id}`);
      await library.post('admin', `/assets/${other.id}/purge`, {});
      expect(await library.view(other)).toMatchObject({ status: 404 });
      expect((await send(recordOf(FILES))).counts).toEqual({ unchanged: 2 });
    },
  );

  test('a purged asset does not keep out another file of its name', async () => {
    const recordOf = (...texts) => ({
      url: texts.map((text, at) => ({ id: text, url: link(text), filename: `${at}.txt` })),
    });
    const purged = (await approved(recordOf('front', 'back'))).find(({ text }) => text === 'back');
    await library.request('admin', 'DELETE', `/api/assets/${purged.id}`);
    await library.post('admin', `/assets/${purged.id}/purge`, {});
    expect((await send(recordOf('front', 'side'))).counts).toMatchObject({ created: 1 });
  });

  test('a new URL in the column of the main picture is a new version of it', async () => {
    const recordOf = (...texts) =>
      Object.fromEntries(
        texts.map((text, at) => [`image_${at + 1}`, text && link(text, `${text}.txt`)]),
      );
    const [main, other] = await approved(recordOf('a', 'b'), 'columns');
    expect((await send(recordOf('a2', 'b'))).counts).toEqual({ replaced: 1, updated: 1 });
    expect(await facts()).toEqual([
      { id: main.id, text: 'a2', version: 2, status: 'awaiting_approval' },
      other,
    ]);

    // Here the second picture takes the first's place, and then there is no main picture at all.
    expect((await send(recordOf('b', 'c'))).counts).toEqual({ updated: 1, created: 1, retired: 1 });
    expect((await send(recordOf('', 'd', 'c'))).counts).toEqual({
      created: 1,
      updated: 1,
      retired: 1,
    });
  });
});
