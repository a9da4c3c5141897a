import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { sql } from 'kysely';
import { hasOnlyFailures, noCounts } from '../../src/sources/feeds/counts.ts';
import { lockImport } from '../../src/sources/feeds/imports.ts';
import { beginReading } from '../../src/sources/feeds/plan-import.ts';
import { statistics } from '../../src/storage/catalog/migrations/003/statistics.ts';
import { onEachSetUp } from '../support/backends.ts';
import { expectTrueFailureTotals } from '../support/failure-totals.ts';
import { startFileServer } from '../support/file-server.ts';
import { Library } from '../support/library.ts';

// The vendor answers with the status that the path begins with.
const vendor = await startFileServer(({ url }, response) =>
  response.writeHead(Number(url.split('/')[1])).end(url),
);
afterAll(() => vendor.close());

onEachSetUp((environment) => {
  const library = new Library();
  const fileOf = (feed) => path.join(library.folder, `${feed}.jsonl`);
  const importOf = (feed, ...statuses) =>
    library.import(
      feed,
      fileOf(feed),
      statuses.map((status, id) => ({ id, url: `${vendor.url}/${status}/${feed}${id}.txt` })),
    );
  const totals = () => expectTrueFailureTotals(library.services.catalog.db);

  beforeAll(async () => {
    const names = ['gone', 'mixed', 'paused', 'other'];
    const feeds = Object.fromEntries(names.map((name) => [name, { sources: [fileOf(name)] }]));
    await library.open({ feeds, fetch: { allowHosts: ['127.0.0.1'] } }, await environment());
  });

  test('an import in which every record failed has failed, and made no change', async () => {
    expect(await importOf('gone', 404, 404, 404)).toMatchObject({
      state: 'failed',
      error: expect.stringContaining('No record could be imported'),
      progress: { changes: 3, finished: 3, made: 0 },
    });
    expect(await importOf('mixed', 200, 404)).toMatchObject({
      state: 'done',
      error: null,
      progress: { changes: 2, finished: 2, made: 1 },
    });
  });

  test('so has one that also retired an asset', () => {
    expect(hasOnlyFailures({ ...noCounts(), failed: 3, retired: 1 })).toBe(true);
  });

  test('the totals of failures follow cancelling, retrying, deleting and restoring', async () => {
    expect([await totals(), (await library.get('/queue')).failed]).toEqual([4, 4]);
    const [one, two] = (await library.get('/assets?status=failed')).items;
    await library.post('admin', `/assets/${one.id}/retry`);
    expect(await totals()).toBe(3);
    await library.post('admin', `/assets/${one.id}/cancel`);
    await library.request('admin', 'DELETE', `/api/assets/${two.id}`);
    await library.settle();
    expect(await totals()).toBe(2);
    await library.post('admin', `/assets/${two.id}/restore`);
    await library.settle();
    expect((await library.get('/failures')).items).toEqual([
      { step: 'fetch', cause: expect.stringContaining('404'), assets: await totals() },
    ]);
  });

  test('an upgrade counts the failures that the catalog already has', async () => {
    const { db, engine } = library.services.catalog;
    const before = await totals();
    for (const statement of ['drop table failure_totals', ...statistics(engine.name)])
      await sql.raw(statement).execute(db);
    expect([before > 0, await totals()]).toEqual([true, before]);
  });

  test('a paused import stays in the list, and says that it blocks its feed', async () => {
    const { body: paused } = await library.post('admin', '/feeds/paused/imports', {});
    await library.post('admin', `/imports/${paused.id}/pause`);
    for (let count = 0; count < 21; count++) {
      const { body } = await library.post('admin', '/feeds/other/imports', {});
      await library.post('admin', `/imports/${body.id}/cancel`);
    }
    const { items } = await library.get('/imports');
    expect(items).toHaveLength(21);
    expect(items.at(-1)).toMatchObject({
      id: paused.id,
      notes: [expect.stringMatching(/No other import/)],
    });
    const { body } = await library.post('admin', '/feeds/paused/imports', {});
    expect(body.detail).toMatch(/still paused. Resume or cancel it/);
    await library.settle();
  });

  test('a running job stays in the list, and a cancelled one asks Temporal again to cancel it', async () => {
    const start = async () =>
      (await library.post('admin', '/jobs', { action: 'lift', filter: {} })).body;
    const running = await start();
    for (let count = 0; count < 20; count++)
      await library.post('admin', `/jobs/${(await start()).id}/cancel`);
    expect((await library.get('/jobs')).items.at(20)).toMatchObject({ id: running.id });

    const { db } = library.services.catalog;
    await library.post('admin', `/jobs/${running.id}/cancel`);
    await db.deleteFrom('outbox').execute();
    await library.activity('advanceJob', { jobId: running.id, number: 1 });
    expect(await db.selectFrom('outbox').selectAll().execute()).toMatchObject([
      { workflowId: running.workflowId, message: { kind: 'cancel' } },
    ]);
  });

  test('the queue cannot tell its time left while a job has yet to begin', async () => {
    await library.settle();
    await library.upload('admin', 'a.txt', randomUUID());
    await library.post('admin', '/jobs', { action: 'reprocess', filter: {} });
    expect((await library.get('/queue')).secondsLeft).toBeNull();
    await library.settle();
  });

  test.each([
    [0, 'done'],
    [6, 'failed'],
  ])(
    'a late attempt to read a feed, after %i that were lost, leaves it %s',
    async (lost, state) => {
      writeFileSync(fileOf('other'), JSON.stringify({ id: 1, url: `${vendor.url}/200/late.txt` }));
      const { catalog } = library.services;
      const { id } = (await library.post('admin', '/feeds/other/imports', { dryRun: true })).body;
      for (let count = 0; count < lost; count++)
        await catalog.write(async (tx) => beginReading(tx, await lockImport(tx, id)));
      await library.attempt(20, 'planImport', { importId: id, number: 1 }).catch(() => {});
      expect((await library.get(`/imports/${id}`)).state).toBe(state);
      await library.settle();
    },
  );

  test("a pause does not count towards a job's pace", async () => {
    const { body } = await library.post('admin', '/jobs', { action: 'reprocess', filter: {} });
    const advanceTo = (changed) =>
      library.services.catalog.db
        .updateTable('jobs')
        .set({ total: 100, changed })
        .where('id', '=', body.id)
        .execute();
    await advanceTo(10);
    await library.post('admin', '/queue/pause');
    library.passTime(8 * 3_600_000);
    await library.post('admin', '/queue/resume');
    library.passTime(100_000);
    await advanceTo(20);
    const { secondsLeft } = await library.get(`/jobs/${body.id}`);
    expect(secondsLeft).toBeGreaterThanOrEqual(800);
    expect(secondsLeft).toBeLessThan(2000);
    await library.post('admin', `/jobs/${body.id}/cancel`);
    await library.settle();
  });

  test('the queue has a time left, by the rate of its slowest step', async () => {
    library.passTime(600_000);
    expect((await library.get('/queue')).secondsLeft).toBe(0);
    const runs = [];
    for (let count = 0; count < 4; count++) {
      const { body } = await library.send('admin', 'a.txt', randomUUID());
      runs.push((await library.starts(body.assets[0]))[0].message.run);
    }
    expect((await library.get('/queue')).secondsLeft).toBeNull();

    for (const run of runs) await library.activity('move', run);
    for (const step of ['enrich', 'tag', 'mapTaxonomy', 'approve'])
      await library.activity(step, runs[0]);
    library.passTime(100_000);
    // One asset has taken 100 s, and three are left.
    const { secondsLeft } = await library.get('/queue');
    expect(secondsLeft).toBeGreaterThanOrEqual(300);
    expect(secondsLeft).toBeLessThan(450);
    expect((await library.post('admin', '/queue/pause')).body.secondsLeft).toBeNull();
    await library.post('admin', '/queue/resume');
    await library.settle();
  });

  test('while a vendor answers 503, the queue and the failures say so', async () => {
    await expect(importOf('other', 503)).rejects.toThrow(/503/);
    const run = [...library.runs.values()].at(-1);
    for (const attempt of [2, 3])
      await expect(library.attempt(attempt, 'fetch', run)).rejects.toThrow(/503/);

    const queue = await library.get('/queue');
    expect(queue).toMatchObject({ retrying: 1, retries: 2, secondsLeft: null });
    expect(queue.steps[0]).toMatchObject({ name: 'fetch', retrying: 1, retries: 2 });
    expect((await library.get('/failures')).items.at(-1)).toEqual({
      step: 'fetch',
      cause: expect.stringContaining('503'),
      assets: 1,
      isRetrying: true,
    });
  });
});
