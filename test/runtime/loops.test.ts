import { expect, test } from '@jest/globals';
import { sql } from 'kysely';
import { startSharedLoops } from '../../src/runtime/loops.ts';
import { happen, reachReview } from '../support/life-cycle.ts';
import { onEachEngine, receiveText } from '../support/services.ts';
import { until } from '../support/until.ts';

const LONG_AGO = '2001-01-01T00:00:00.000Z';

onEachEngine((services) => {
  test('a stuck takedown is reported while expiry and Temporal both fail', async () => {
    const { db } = services.catalog;
    const { assetId } = await receiveText(services, 'text');
    await reachReview(services, assetId);
    const vote = { decision: 'approve', approver: 'anna', route: 'api', groups: [], comment: null };
    await happen(services, assetId, { type: 'decide', vote });
    await sql`update snapshots set basis = 'unreadable', changes_at = ${LONG_AGO}`.execute(db);

    const warnings = [];
    const log = { info() {}, warn: (message) => warnings.push(message) };
    const temporal = { ready: () => Promise.reject(new Error('Temporal is down')) };
    const loops = await startSharedLoops({ ...services, log }, temporal);
    try {
      await until('expiry to fail', () => warnings.some((each) => each.includes('JSON')));
      const counts = { run: 1, isStale: 0, attempts: 0, failures: 0, rechecks: 0 };
      const times = { updatedAt: LONG_AGO, removingSince: LONG_AGO };
      const removal = { assetId, target: 'former', state: 'started', ...counts, ...times };
      await db.insertInto('publications').values(removal).execute();

      // An entry has a position once the journal's loop has passed it on.
      const alerts = db.selectFrom('journal').selectAll().where('type', '=', 'still_public');
      await until('the alert', async () => (await alerts.executeTakeFirst())?.position);
      expect(await alerts.execute()).toMatchObject([{ subject: assetId }]);
    } finally {
      await loops.stop();
    }
  });
});
