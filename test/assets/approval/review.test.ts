import { describe, expect, test } from '@jest/globals';
import { approvalRulesSchema, stagesNeeded } from '../../../src/assets/approval/rules.ts';
import { approvalsIn } from '../../../src/assets/approval/stages.ts';
import { acceptDeliveries } from '../../../src/assets/intake/intake.ts';
import { Attempt } from '../../../src/assets/runs/attempt.ts';
import { describeById } from '../../../src/assets/views/describe-assets.ts';
import { happen, reachReview, withConfig } from '../../support/life-cycle.ts';
import { receiveText, onEachEngine } from '../../support/services.ts';

const AUTOMATIC = [{ auto: true }];

onEachEngine((services) => {
  const send = async (externalId, title, rules = []) =>
    (await receiveText(underRules(rules), externalId, { externalId, metadata: { title } })).assetId;
  const underRules = (approval, caller) => ({
    ...withConfig(services, { approval }),
    catalog: caller ? services.catalog.as(caller) : services.catalog,
  });
  const vote = (id, decision, { approver = 'one', ...seen } = {}, rules = []) =>
    happen(underRules(rules), id, {
      type: 'decide',
      seen,
      vote: { decision, approver, route: 'api', groups: [], comment: null },
    });
  const editUnder = (rules, id, set) =>
    happen(underRules(rules), id, { type: 'edit', edit: { set, revert: [] } });

  /** Takes the asset to the end of its `approve` step. */
  async function review(id, rules = []) {
    await reachReview(underRules(rules), id);
    return describeById(services, id);
  }

  test('a run that changes nothing, just as an embargo ends, still tells the targets', async () => {
    const { assetId } = await receiveText(services, 'embargoed');
    await review(assetId, AUTOMATIC);
    const { db } = services.catalog;
    const entries = db.selectFrom('journal').select('id').where('type', '=', 'snapshot');
    const before = (await entries.execute()).length;
    const retake = () => review(assetId, AUTOMATIC);
    await retake();
    expect(await entries.execute()).toHaveLength(before);

    const justEnded = { changesAt: new Date().toISOString() };
    await db.updateTable('snapshots').set(justEnded).where('assetId', '=', assetId).execute();
    await retake();
    expect(await entries.execute()).toHaveLength(before + 1);
  });

  describe('an early rejection stands', () => {
    test('when the same URL is announced again during the fetch', async () => {
      const deliveries = [{ url: 'https://files.example/a', externalId: 'fetching' }];
      const announce = () => acceptDeliveries(services, { deliveries, receivedBy: 'test' });
      const [assetId] = (await announce()).assetIds;
      await new Attempt(services, { assetId, arrival: 1, number: 1 }, 'fetch', 1).begin();
      await vote(assetId, 'reject');
      await announce();
      expect((await review(assetId, AUTOMATIC)).status).toBe('rejected');
    });

    test('when new metadata follows it', async () => {
      const id = await send('described', 'first');
      await vote(id, 'reject');
      await send('described', 'second');
      expect((await review(id, AUTOMATIC)).status).toBe('rejected');
    });

    test('when an approval before it turns out to have been enough', async () => {
      const rules = [{ when: { name: ['other'] }, approvers: 2 }];
      const id = await send('contested', 'first');
      await vote(id, 'approve', {}, rules);
      await vote(id, 'reject', { approver: 'two' }, rules);
      expect((await review(id, rules)).status).toBe('rejected');
    });
  });

  test('a decision on metadata that has since changed is refused', async () => {
    const seen = await review(await send('swapped', 'seen'));
    await send('swapped', 'unseen');
    const { version, review: round } = seen;
    await expect(vote(seen.id, 'approve', { version, review: round })).rejects.toThrow(
      'has changed',
    );
  });

  test('one approver cannot edit an asset into, or out of, a rule that asks for two', async () => {
    const rules = [{ when: { metadata: { title: ['secret'] } }, approvers: 2 }];
    const edit = (id, title) => editUnder(rules, id, { title });
    const [into, outOf] = [await send('into', 'plain'), await send('out of', 'secret')];
    for (const id of [into, outOf]) await review(id, rules);
    await vote(into, 'approve');
    await edit(into, 'secret');
    await edit(outOf, 'plain');
    for (const id of [into, outOf]) {
      expect(await review(id, rules)).toMatchObject({
        status: 'awaiting_approval',
        approvalsNeeded: 2,
      });
    }
  });

  describe('with stages', () => {
    const stages = ['legal', 'brand'].map((name) => ({ name, group: name }));
    const rules = approvalRulesSchema.parse([
      { when: { metadata: { title: 'people' } }, stages },
      { auto: true },
    ]);
    const voteAs = (group, id, decision = 'approve') =>
      happen(
        underRules(rules, { name: group, role: 'approver', folders: null, groups: [group] }),
        id,
        {
          type: 'decide',
          vote: { decision, approver: group, route: 'api', groups: [group], comment: null },
        },
      );
    const edit = (id, set) => editUnder(rules, id, set);

    test('the same bytes with other metadata avoid no stage, until the rules change', async () => {
      const id = await send('resent', 'people');
      await review(id, rules);
      await send('resent', 'plain', rules);
      expect(await review(id, rules)).toMatchObject({ stage: 'legal', approvalsNeeded: 2 });
      expect((await review(id, AUTOMATIC)).status).toBe('approved');
    });

    test('nor does a new version after a rejection and an edit', async () => {
      const id = await send('mended', 'people');
      await review(id, rules);
      await voteAs('legal', id, 'reject');
      await edit(id, { title: 'plain' });
      await review(id, rules);
      await receiveText(services, 'other bytes', { externalId: 'mended' });
      expect(await review(id, rules)).toMatchObject({ version: 2, stage: 'legal' });
    });

    test('early decisions out of turn are set aside, and shield nothing from an edit', async () => {
      const id = await send('early', 'people');
      await voteAs('brand', id);
      await voteAs('outsider', id, 'reject');
      await voteAs('legal', id);
      expect(await review(id, rules)).toMatchObject({
        stage: 'brand',
        decisions: [{ approver: 'legal' }],
      });
      await edit(id, { credit: 'new' });
      expect(await review(id, rules)).toMatchObject({ stage: 'legal', decisions: [] });
    });
  });

  test('rejecting a typo in an approved asset leaves its correction open to review', async () => {
    const id = await send('corrected', 'right');
    await review(id, AUTOMATIC);
    await send('corrected', 'tpyo');
    await vote(id, 'reject');
    await review(id);
    await send('corrected', 'typo');
    expect(await review(id)).toMatchObject({ status: 'awaiting_approval', live: { version: 1 } });
  });
});

test('an asset that lacks its tags does not slip past a rule about terms', () => {
  const rules = approvalRulesSchema.parse([
    { when: { term: 'People', type: 'image/*' }, approvers: 2 },
    { auto: true },
  ]);
  const approvalsNeeded = (...given) => approvalsIn(stagesNeeded(...given));
  const facts = { name: 'a', type: 'image/png', metadata: {}, terms: [] };
  expect(approvalsNeeded(rules, facts, true)).toBe(2);
  expect(approvalsNeeded(rules, facts, false)).toBe(0);
  expect(approvalsNeeded(rules, { ...facts, type: 'text/plain' }, true)).toBe(0);
});
