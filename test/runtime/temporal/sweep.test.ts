import { Readable } from 'node:stream';
import { expect, test } from '@jest/globals';
import { createJob } from '../../../src/operations/jobs/jobs.ts';
import {
  ASSET_RUNS,
  IMPORT_RUNS,
  JOB_RUNS,
  PUBLISHING_RUNS,
} from '../../../src/runtime/temporal/run-kinds.ts';
import { replaceLostRuns } from '../../../src/runtime/temporal/sweep-lost.ts';
import { Sweep } from '../../../src/runtime/temporal/sweep.ts';
import { requestImport } from '../../../src/sources/feeds/imports.ts';
import { PRIORITY } from '../../../src/storage/catalog/outbox.ts';
import { reachReview } from '../../support/life-cycle.ts';
import { onEachEngine, receiveText } from '../../support/services.ts';

const WAITING = 40;

/** Counts what the sweep asks of Temporal, and answers that all is running. */
function countingTemporal() {
  const calls = { describe: 0, list: 0, count: 0 };
  const describe = async () => (calls.describe++, { status: { name: 'RUNNING' } });
  const client = {
    schedule: { create: async () => {} },
    workflow: {
      getHandle: () => ({ describe }),
      list: () => (calls.list++, Readable.from([])),
      count: async () => (calls.count++, { count: WAITING }),
    },
  };
  return { calls, ready: async () => 'namespace', call: async (request) => request(client) };
}

onEachEngine((services) => {
  test('assets that wait for a person cost the sweep no call of their own', async () => {
    const { catalog } = services;
    const config = { ...services.config, sweepEvery: 0 };
    const temporal = countingTemporal();
    const sweep = new Sweep({ ...services, config }, temporal);
    await sweep.run();
    for (let number = 0; number < WAITING; number++) {
      await reachReview(services, (await receiveText(services, 'text')).assetId);
    }
    await catalog.db.deleteFrom('outbox').execute();

    for (let turn = 0; turn < 10; turn++) await sweep.run();
    // One list is for the workflows that a power cut may have left behind.
    expect(temporal.calls).toEqual({ describe: 0, list: 11, count: 2 });

    // Beside another Temporal, each is looked up once, and then left alone again.
    temporal.ready = async () => 'another';
    for (let turn = 0; turn < 10; turn++) await sweep.run();
    expect(temporal.calls.describe).toBe(WAITING);
  });
});

onEachEngine((services) => {
  test('each kind of lost run is replaced once, with its priority, beside one that cannot be', async () => {
    const { catalog } = services;
    const { db } = catalog;
    const config = { ...services.config, sweepEvery: 0, publish: new Map([['site', {}]]) };
    const broken = await receiveText(services, 'first');
    const { assetId } = await receiveText(services, 'second');
    await db.updateTable('versions').set({ priority: PRIORITY.bulk }).execute();
    await createJob(catalog, { action: 'reprocess', filter: {} }, 'admin');
    await requestImport(catalog, 'vendor', {}, 'admin');
    const counts = { run: 1, isStale: 0, attempts: 0, failures: 0, rechecks: 0 };
    const removal = { assetId, target: 'site', state: 'started', updatedAt: '', removingSince: '' };
    await db
      .insertInto('publications')
      .values({ ...removal, ...counts })
      .execute();
    await db
      .updateTable('assets')
      .set({ edits: 'unreadable' })
      .where('id', '=', broken.assetId)
      .execute();
    await db.deleteFrom('outbox').execute();

    const describe = async () => ({ status: { name: 'TERMINATED' } });
    const temporal = {
      call: async (request) => request({ workflow: { getHandle: () => ({ describe }) } }),
    };
    const log = { warn() {} };
    const sweep = (kind) => replaceLostRuns({ ...services, config, log }, temporal, kind);
    const kinds = [ASSET_RUNS, IMPORT_RUNS, JOB_RUNS, PUBLISHING_RUNS];
    const results = await Promise.allSettled([...kinds, ...kinds].map(sweep));
    expect(results.some(({ reason }) => reason?.message.includes('JSON'))).toBe(true);

    const started = (await db.selectFrom('outbox').selectAll().execute())
      .filter(({ message }) => message.run)
      .map(({ message, priority }) => [message.kind, message.run.number, priority]);
    expect(started.sort()).toEqual([
      ['import', 2, PRIORITY.interactive],
      ['job', 2, PRIORITY.interactive],
      ['publish', 2, PRIORITY.removal],
      ['start', 2, PRIORITY.bulk],
    ]);
  });
});
