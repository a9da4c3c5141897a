import { Readable } from 'node:stream';
import { expect, test } from '@jest/globals';
import { Sweep } from '../../../src/runtime/temporal/sweep.ts';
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
