import { expect, test } from '@jest/globals';
import { addJournalCursors, relayJournal } from '../../../src/outlets/events/relay.ts';
import { reachReview, withConfig } from '../../support/life-cycle.ts';
import { onEachEngine, receiveText } from '../../support/services.ts';

onEachEngine((services) => {
  test('during a rollout, a process with the old configuration costs a new subscriber or target nothing', async () => {
    const { catalog, config } = services;
    const withSubscribers = (...names) =>
      new Map(names.map((name) => [name, { types: ['asset.approved'] }]));
    const old = { ...services, config: { ...config, events: withSubscribers('old') } };
    const updated = {
      ...services,
      config: {
        ...config,
        events: withSubscribers('old', 'new'),
        publish: new Map([['site', {}]]),
      },
    };

    async function approveOne() {
      const { assetId } = await receiveText(services, 'text');
      await reachReview(withConfig(services, { approval: [{ auto: true }] }), assetId);
      await relayJournal(old);
      return assetId;
    }

    await addJournalCursors(old);
    await approveOne();
    await addJournalCursors(updated);
    const during = await approveOne();
    await Promise.all([relayJournal(updated), relayJournal(updated), relayJournal(old)]);

    const deliveries = await catalog.db.selectFrom('deliveries').select('subscription').execute();
    expect(deliveries.map(({ subscription }) => subscription).sort()).toEqual([
      'new',
      'old',
      'old',
    ]);
    expect(await catalog.db.selectFrom('publications').select('assetId').execute()).toEqual([
      { assetId: during },
    ]);
  });
});
