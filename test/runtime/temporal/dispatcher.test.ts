import { expect, test } from '@jest/globals';
import { changeAsset } from '../../../src/assets/life-cycle/commit.ts';
import { dispatchOutbox } from '../../../src/runtime/temporal/dispatcher.ts';
import { PRIORITY } from '../../../src/storage/catalog/outbox.ts';
import { reachReview } from '../../support/life-cycle.ts';
import { onEachEngine, receiveText } from '../../support/services.ts';
import { until } from '../../support/until.ts';

const vote = { decision: 'approve', approver: 'anna', route: 'api', groups: [], comment: null };

/** Takes every message, but answers queries only when a test plays the worker. */
function temporalWithBusyWorkers() {
  const temporal = { started: [], signalled: [], queries: [], ready: async () => 'namespace' };
  const workflow = {
    start: async (_, { workflowId }) => temporal.started.push(workflowId),
    getHandle: (id) => ({
      signal: async () => temporal.signalled.push(id),
      query: () => new Promise((answer) => temporal.queries.push(answer)),
    }),
  };
  return Object.assign(temporal, { call: async (request) => request({ workflow }) });
}

onEachEngine((services) => {
  test('the signals of a bulk approval go only as fast as workers handle them, and hold nothing up', async () => {
    const { catalog } = services;
    const ids = [];
    for (let number = 0; number < 7; number++) {
      ids.push((await receiveText(services, `text ${number}`)).assetId);
      await reachReview(services, ids.at(-1));
    }
    await catalog.db.deleteFrom('outbox').execute();
    const approve = (id, options) =>
      catalog.write((tx) => changeAsset(tx, services, id, { type: 'decide', vote }, options));
    for (const id of ids.slice(1)) await approve(id, { priority: PRIORITY.bulk });

    const temporal = temporalWithBusyWorkers();
    const firstTurn = dispatchOutbox(services, temporal, 'afterwards');
    await until('the queries', () => temporal.queries.length === 4);
    await approve(ids[0]);
    await receiveText(services, 'an upload');
    await dispatchOutbox(services, temporal, 'work');
    expect(temporal.started).toHaveLength(1);
    expect(temporal.signalled.slice(4)).toEqual([expect.stringContaining(ids[0])]);
    expect(await Promise.race([firstTurn, Promise.resolve('waiting')])).toBe('waiting');

    for (const answer of temporal.queries.splice(0)) answer();
    expect(await firstTurn).toBe('more');
    const lastTurn = dispatchOutbox(services, temporal, 'afterwards');
    await until('the last queries', () => temporal.queries.length === 2);
    for (const answer of temporal.queries) answer();
    await lastTurn;
    expect(new Set(temporal.signalled).size).toBe(7);
  });
});
