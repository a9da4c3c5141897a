import { expect, test } from '@jest/globals';
import { allTimeTotals } from '../../src/assets/steps/step-totals.ts';
import { metricsOf } from '../../src/operations/metrics.ts';
import { queueStatistics } from '../../src/operations/queue.ts';
import { onEachEngine } from '../support/services.ts';

onEachEngine((services) => {
  test('a counter is the exact sum, so it does not go down when the mean does', async () => {
    const { db } = services.catalog;
    async function secondsAfter(shard, finished, workMs) {
      const row = {
        period: 'all',
        step: 'move',
        shard,
        finished,
        workMs,
        failed: 0,
        retries: 0,
        waitMs: 0,
      };
      await db.insertInto('stepTotals').values(row).execute();
      const text = await metricsOf(
        await queueStatistics(db, services.config),
        await allTimeTotals(db),
        [],
      );
      return Number(/^millrace_step_processing_seconds_total\{step="move"\} (.*)/m.exec(text)[1]);
    }
    // The mean is 2.5 ms, and then just under.
    expect([await secondsAfter(0, 1000, 2500), await secondsAfter(1, 1, 1)]).toEqual([2.5, 2.501]);
  });
});
