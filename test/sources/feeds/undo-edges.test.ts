import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from '@jest/globals';
import { moveFolder } from '../../../src/operations/jobs/move-folder.ts';
import { ADMIN } from '../../../src/assets/access/caller.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { jsonLines } from '../../support/feeds.ts';
import { Library } from '../../support/library.ts';
import { scratchFolder } from '../../support/scratch.ts';

// What happens before an undo, beside it and after it.

onEachSetUp((environment) => {
  const library = new Library();
  const source = path.join(library.folder, 'feed.jsonl');
  const withFeed = (settings) => {
    const vendor = { sources: [source], files: library.folder, folder: '{shelf}' };
    return { feeds: { vendor: { ...vendor, missing: 'retire', approval: 'auto', ...settings } } };
  };

  beforeEach(async () => {
    for (const name of 'abcd') writeFileSync(path.join(library.folder, `${name}.txt`), name);
    await library.open(withFeed(), { ...(await environment()), MILLRACE_DATA: scratchFolder() });
  });

  const record = (id, more) => ({ id, url: `${id}.txt`, title: 'Good', shelf: 'top', ...more });
  const run = (...records) => library.import('vendor', source, records);
  const find = async (key) => (await library.get(`/assets?externalId=${key}`)).items[0];
  const publicPaths = async () =>
    (await library.get('/assets?availability=public')).items.map((it) => it.path).sort();

  async function undo({ id }) {
    const { body } = await library.post('admin', `/imports/${id}/undo`, {});
    await library.settle();
    return library.get(`/jobs/${body.id}`);
  }

  async function retitle(more) {
    await run(record('a'));
    return [await run(record('a', { title: 'Bad', ...more })), await find('a')];
  }

  test('no rule approves a file that a person had rejected before its creation was undone', async () => {
    await library.open(withFeed({ approval: 'manual' }));
    const first = await run(record('a'));
    await library.decide('admin', await find('a'), 'reject', 'Offensive');
    await undo(first);
    await library.open(withFeed());
    await run(record('a', { title: 'Corrected' }));
    expect(await find('a')).toMatchObject({
      status: 'awaiting_approval',
      withdrawal: { comment: 'Offensive' },
    });
  });

  test('a purge leaves nothing of what an undo would have brought back', async () => {
    const [, { id }] = await retitle();
    await library.request('admin', 'DELETE', `/api/assets/${id}`);
    await library.post('admin', `/assets/${id}/purge`, {});
    const items = library.services.catalog.db.selectFrom('importItems').select('before');
    expect(await items.execute()).toEqual([{ before: null }, { before: null }]);
  });

  test('an asset that a rejection has taken down stays down', async () => {
    const [bad, asset] = await retitle();
    await library.addUser('editor', 'contributor');
    await library.apply(withFeed({ approval: 'manual' }));
    await library.settle();
    await library.edit('editor', asset, { title: 'Edited' });
    await library.decide('admin', await library.settled(asset), 'reject', 'No rights.');
    expect(await publicPaths()).toEqual([]);
    expect(await undo(bad)).toMatchObject({ changed: 1 });
    expect(await publicPaths()).toEqual([]);
  });

  test("a sender's expiry stays in force, though its review was cancelled", async () => {
    await library.apply(withFeed({ approval: 'manual' }));
    await run(record('a'));
    const asset = await find('a');
    await library.decide('admin', asset);
    await run(record('a', { expiresAt: '2020-01-01' }));
    await library.post('admin', `/assets/${asset.id}/cancel`, {});
    await undo(await run(record('a', { expiresAt: '2020-01-01', title: 'Bad' })));
    expect(await find('a')).toMatchObject({ availability: 'expired', metadata: { title: 'Good' } });
  });

  test('an asset is left if a person has sent the same file with other metadata since', async () => {
    const [bad, asset] = await retitle();
    await library.upload('admin', 'a.txt', 'a', { of: asset, metadata: { credit: 'Studio' } });
    expect(await undo(bad)).toMatchObject({ changed: 0, passedOver: 1 });
    expect((await find('a')).metadata.credit).toBe('Studio');
  });

  test('an asset is left if a person has sent the file that the import could not fetch', async () => {
    const bad = await run(record('a'), record('absent'));
    await library.upload('admin', 'mine.txt', 'Mine', { of: await find('absent') });
    expect(await undo(bad)).toMatchObject({ changed: 1, passedOver: 1 });
    expect(await find('absent')).toMatchObject({ deletedAt: null, bytes: 4 });
  });

  test('a corrected record does not bring back what a person had deleted, until they restore it', async () => {
    const bad = await run(record('a'), record('b'));
    const { id } = await find('a');
    await library.request('admin', 'DELETE', `/api/assets/${id}`);
    await undo(bad);
    await run(record('a', { title: 'Right' }), record('b', { title: 'Right' }));
    expect(await publicPaths()).toEqual(['/top/b.txt']);

    for (const action of ['restore', 'retry'])
      await library.post('admin', `/assets/${id}/${action}`, {});
    await library.decide('admin', await library.settled({ id }));
    await run(record('a', { title: 'Right' }), record('b', { title: 'Right' }));
    expect(await publicPaths()).toEqual(['/top/a.txt', '/top/b.txt']);
  });

  test('a record that is still bad does not retire the files that came back', async () => {
    await run(record('p', { url: ['a.txt', 'b.txt'] }));
    const wrong = record('p', { url: ['c.txt', 'd.txt'] });
    await undo(await run(wrong));
    await run(wrong, record('c'));
    expect(await publicPaths()).toEqual(['/top/a.txt', '/top/b.txt', '/top/c.txt']);
  });

  test('a file that the vendor drops is retired, though the title of its record is still bad', async () => {
    const url = ['a.txt', 'b.txt', 'c.txt'];
    await run(record('p', { url }));
    await undo(await run(record('p', { url, title: 'Bad' })));
    await run(record('p', { url: url.slice(0, 2), title: 'Bad' }));
    expect(await publicPaths()).toEqual(['/top/a.txt', '/top/b.txt']);
  });

  test('a record that was taken all the same is followed again', async () => {
    await undo((await retitle())[0]);
    await library.post('admin', '/feeds/vendor/imports', { reapply: true });
    await library.settle();
    const { counts } = await run(record('a', { title: 'Bad', hash: 'new' }));
    expect(counts).toMatchObject({ unchanged: 0 });
  });

  test('an asset that goes back to having failed can be retried', async () => {
    writeFileSync(source, jsonLines([record('a')]));
    await library.post('admin', '/feeds/vendor/imports', {});
    await library.settleFailing('enrich');
    await undo(await run(record('a')));
    const asset = await find('a');
    expect(asset.status).toBe('failed');
    await library.post('admin', `/assets/${asset.id}/retry`, {});
    expect((await library.settled(asset)).status).toBe('approved');
  });

  test('each asset gets its path back, though the import gave it to another', async () => {
    await run(record('a'), record('b'));
    const named = (id, name) => record(id, { filename: `${name}.txt` });
    await undo(await run(named('a', 'wrong'), named('b', 'a'), named('c', 'b')));
    expect([(await find('a')).path, (await find('b')).path]).toEqual(['/top/a.txt', '/top/b.txt']);
  });

  test('an asset follows its old folder, though the job that renames it has passed by', async () => {
    await run(record('a'), record('b'));
    const bad = await run(record('a', { shelf: 'floor' }), record('b'));
    const rename = await moveFolder(library.services, ADMIN, { from: '/top', to: '/new' });
    await library.activity('advanceJob', { jobId: rename.id, number: 1 });
    const { body } = await library.post('admin', `/imports/${bad.id}/undo`, {});
    await library.activity('advanceJob', { jobId: body.id, number: 1 });
    await library.settle();
    expect(await publicPaths()).toEqual(['/new/a.txt', '/new/b.txt']);
  });
});
