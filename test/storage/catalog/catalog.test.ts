import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import Database from 'better-sqlite3';
import { sql } from 'kysely';
import { acceptDeliveries } from '../../../src/assets/intake/intake.ts';
import { changeAsset } from '../../../src/assets/life-cycle/commit.ts';
import { describeById } from '../../../src/assets/views/describe-assets.ts';
import { installedFile } from '../../../src/platform/installation.ts';
import { readSettings } from '../../../src/platform/settings.ts';
import { claimMessages, enqueue } from '../../../src/storage/catalog/outbox.ts';
import { describeWithPostgres, newDatabase } from '../../support/backends.ts';
import { happen, reachReview } from '../../support/life-cycle.ts';
import { onEachEngine, receiveText, testServices } from '../../support/services.ts';

const times = (count, make) =>
  Promise.all(Array.from({ length: count }, (_, index) => make(index)));

onEachEngine((services, freshSettings) => {
  const announce = (externalIds, more) => {
    const deliveries = externalIds.map((externalId) => ({ url: 'https://a.example/', externalId }));
    return acceptDeliveries(services, { deliveries, receivedBy: 'test', ...more });
  };

  test('several processes can migrate one new catalog at once', async () => {
    const script = `const { openServices } = await import('${installedFile('dist/src/runtime/services.js')}');
      await (await openServices('test', ${JSON.stringify(readSettings(await freshSettings()))})).close();`;
    const runs = await times(4, () =>
      promisify(execFile)('node', ['--input-type=module', '-e', script]),
    );
    expect(runs.map(({ stderr }) => stderr)).toEqual(['', '', '', '']);
  });

  test('a catalog from a newer release is refused', async () => {
    const settings = await freshSettings();
    await sql`insert into migrations values (999, 'later')`.execute(
      (await testServices(settings)).catalog.db,
    );
    await expect(testServices(settings)).rejects.toThrow('newer release');
  });

  test('repeats that race make one asset', async () => {
    const byKey = await times(8, () => announce([undefined], { idempotency: { key: 'raced' } }));
    expect(new Set(byKey.map(({ assetIds }) => assetIds[0])).size).toBe(1);
    const byId = await times(4, (index) => announce(index % 2 ? ['x', 'y'] : ['y', 'x']));
    expect(new Set(byId.flatMap(({ assetIds }) => assetIds)).size).toBe(2);
  });

  test('assets that race for one path each get their own, and one decision wins', async () => {
    const runs = await times(5, (index) =>
      receiveText(services, 'equal bytes', { name: index % 2 ? 'É.txt' : 'e\u0301.txt' }),
    );
    const paths = await times(
      5,
      async (index) => (await reachReview(services, runs[index].assetId)).asset.path,
    );
    expect(new Set(paths).size).toBe(5);
    expect(paths.filter((path) => path === '/other/é.txt')).toHaveLength(1);

    const vote = { decision: 'reject', approver: 'a', route: 'api', groups: [], comment: 'a\0b' };
    const results = await times(5, () =>
      happen(services, runs[0].assetId, { type: 'decide', vote }).then(() => '', String),
    );
    expect(results.filter((error) => !error)).toHaveLength(1);
  });

  test('each message is claimed by one dispatcher', async () => {
    await announce(Array(20).fill(undefined));
    const claimed = (
      await times(4, () => claimMessages(services.catalog, 'work', 1000, 60_000))
    ).flat();
    const all = await services.catalog.db.selectFrom('outbox').select('seq').execute();
    expect(claimed.map(({ seq }) => seq).sort()).toEqual(all.map(({ seq }) => seq).sort());
  });

  test('a commit names the tables in which it has left work, and a failed one none', async () => {
    const named = [];
    for (const table of ['outbox', 'journal', 'publications'])
      services.catalog.work.on(table, () => named.push(table));
    const failing = services.catalog.write(async (tx) => {
      await enqueue(tx, 'never', { kind: 'cancel' });
      throw new Error('undone');
    });
    await expect(failing).rejects.toThrow('undone');
    expect(named).toEqual([]);
    await receiveText({ ...services, catalog: services.catalog.as('anna') }, 'wakes');
    expect(named).toEqual(['journal', 'outbox']);
  });

  test('metadata comes back exactly, and a failed transaction leaves nothing', async () => {
    const metadata = { zip: '007', odd: 'a\0\ud800😀', snake_case: { Deep: [1.5, false] } };
    const { assetId } = await receiveText(services, 'exact', { metadata });
    const failing = services.catalog.write(async (tx) => {
      await changeAsset(tx, services, assetId, { type: 'move', folder: '/never' });
      throw new Error('undone');
    });
    await expect(failing).rejects.toThrow('undone');
    expect(await describeById(services, assetId)).toMatchObject({ metadata, path: null, bytes: 5 });
  });
});

describeWithPostgres('with Postgres', () => {
  test('a process whose blobs are on another disk is refused', async () => {
    const settings = { DATABASE_URL: await newDatabase() };
    await testServices(settings);
    await expect(testServices(settings)).rejects.toThrow('another place');
  });
});

test('timers, and so heartbeats, go on while SQLite waits for another writer', async () => {
  const services = await testServices();
  const other = new Database(`${services.settings.MILLRACE_DATA}/catalog.db`);
  other.exec('begin immediate');
  // Only a timer of this process frees the lock.
  setTimeout(() => other.close(), 300);
  const { assetId } = await receiveText(services, 'patient');
  expect(await describeById(services, assetId)).toMatchObject({ status: 'processing' });
});

test('on SQLite, a write that races unsynced ones is still synced', async () => {
  const { catalog } = await testServices();
  const level = async ({ db }) => (await sql`pragma synchronous`.execute(db)).rows[0].synchronous;
  const [normal, full] = [1, 2];
  const writes = [
    catalog.writeUnsynced(level),
    catalog.write(level),
    catalog.writeUnsynced(() => Promise.reject(new Error('failed'))).catch(String),
    catalog.write(level),
    level(catalog),
  ];
  expect(await Promise.all(writes)).toEqual([normal, full, 'Error: failed', full, full]);
});
