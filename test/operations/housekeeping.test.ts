import { expect, test } from '@jest/globals';
import { acceptDeliveries } from '../../src/assets/intake/intake.ts';
import { findAsset, newestRecord } from '../../src/assets/records/records.ts';
import { describeVersion } from '../../src/assets/runs/description.ts';
import { recentPeriod } from '../../src/assets/steps/step-totals.ts';
import {
  pruneImports,
  pruneJobs,
  pruneReceipts,
  pruneRecentTotals,
  pruneRenditions,
} from '../../src/operations/housekeeping/retention.ts';
import { cancelJob, createJob } from '../../src/operations/jobs/jobs.ts';
import { commandImport, requestImport } from '../../src/sources/feeds/imports.ts';
import { onEachEngine, receiveText } from '../support/services.ts';

onEachEngine((services) => {
  const column = async (table, name) =>
    (await services.catalog.db.selectFrom(table).select(name).execute()).map((row) => row[name]);
  const recordOf = async ({ assetId }) =>
    newestRecord(services.catalog.db, await findAsset(services.catalog.db, assetId));

  async function finish(chore, config = services.config) {
    while (await chore({ ...services, config }));
  }

  /** Checks that the default retention removes nothing, and then does the chore as if that were over. */
  async function prune(chore, read) {
    const before = await read();
    await finish(chore);
    expect(await read()).toEqual(before);
    await finish(chore, {
      retention: { receipts: -1000, imports: -1000, jobs: -1000, renditions: -1000 },
    });
    return read();
  }

  test('the totals that give the current rate go once they are past, and no others do', async () => {
    const kept = ['2020-01-01T00', 'all', recentPeriod()];
    const counts = { shard: 0, finished: 1, failed: 0, retries: 0, waitMs: 0, workMs: 0 };
    const periods = [...kept, recentPeriod('2020-01-01T00:00:00Z')];
    await services.catalog.db
      .insertInto('stepTotals')
      .values(periods.map((period) => ({ period, step: 'move', ...counts })))
      .execute();
    await finish(pruneRecentTotals);
    expect((await column('stepTotals', 'period')).sort()).toEqual(kept);
  });

  test('receipts go', async () => {
    await acceptDeliveries(services, {
      deliveries: [],
      receivedBy: 'test',
      idempotency: { key: 'once' },
    });
    expect(await column('receipts', 'key')).toEqual(['once']);
    expect(await prune(pruneReceipts, () => column('receipts', 'key'))).toEqual([]);
  });

  test('jobs go once they have ended', async () => {
    const start = () => createJob(services.catalog, { action: 'retry', filter: {} }, 'admin');
    const [ended, running] = [await start(), await start()];
    await cancelJob(services.catalog, ended.id);
    expect(await prune(pruneJobs, () => column('jobs', 'id'))).toEqual([running.id]);
  });

  test("imports go with their items, but not a feed's latest", async () => {
    const { catalog } = services;
    const ids = [];
    for (const feed of ['one', 'one', 'other']) {
      const { id } = await requestImport(catalog, feed, {}, 'test');
      const item = {
        importId: id,
        planId: '',
        outcome: 'rejected',
        key: '',
        file: '',
        position: '',
      };
      await catalog.db.insertInto('importItems').values(item).execute();
      ids.push((await commandImport(catalog, id, 'cancel')).id);
    }
    const read = async () => [
      (await column('imports', 'id')).sort(),
      (await column('importItems', 'importId')).sort(),
    ];
    expect(await prune(pruneImports, read)).toEqual([ids.slice(1), ids.slice(1)]);
  });

  test('a rendition that was replaced goes, unless another asset has it', async () => {
    async function render({ version }, texts) {
      const renditions = texts.map((text, name) => ({
        name: String(name),
        type: 'text/plain',
        width: 1,
        height: 1,
        data: Buffer.from(text),
      }));
      const media = { describe: async () => ({ renditions, warnings: [] }) };
      await services.blobs.staging(async (stage) => {
        const described = await describeVersion(
          { ...services, media },
          version,
          { renditions: texts },
          stage,
        );
        await services.catalog.write((tx) => described.keep(tx));
      });
    }
    const [one, other] = [
      await recordOf(await receiveText(services, 'a')),
      await recordOf(await receiveText(services, 'bb')),
    ];
    await render(one, ['333', '4444']);
    await render(other, ['4444']);
    await render(one, ['55555']);
    const sizes = async () => (await column('blobs', 'bytes')).sort();
    expect(await sizes()).toEqual([1, 2, 3, 4, 5]);
    expect(await prune(pruneRenditions, sizes)).toEqual([1, 2, 4, 5]);
  });
});
