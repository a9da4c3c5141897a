import { expect, test } from '@jest/globals';
import { onEachSetUp } from '../../support/backends.ts';
import { recordHistory } from '../../support/histories.ts';
import { Instance } from '../../support/instance.ts';
import { startMailbox } from '../../support/mailbox.ts';
import { address, withTwoStages } from './two-stages.ts';

const { smtp, mail } = await startMailbox();
const notifications = {
  smtp,
  approvers: address('review'),
  escalateTo: address('lead'),
  digestEvery: '100ms',
  remindAfter: '1s',
  escalateAfter: '2s',
};

onEachSetUp((environment) => {
  const millrace = new Instance();
  const { as, decide, queueOf, trailOf, ofPeople } = withTwoStages(millrace, environment, {
    notifications,
  });

  async function shownInTemporal(asset, stage) {
    const workflow = millrace.workflowOf(asset);
    await millrace.until(
      `the stage ${stage}`,
      async () => (await workflow.query('progress')).stage === stage,
    );
    const [attribute] = (await workflow.describe()).searchAttributes.AssetStage;
    return [attribute, (await workflow.query('__temporal_workflow_metadata')).currentDetails];
  }

  test('stages are decided in order, each by its own group, and nobody counts twice', async () => {
    const asset = await ofPeople('order.jpg');
    expect(asset).toMatchObject({ stage: 'legal', approvalsNeeded: 3 });
    expect(await shownInTemporal(asset, 'legal')).toEqual([
      'legal',
      expect.stringContaining('stage 1 of 2: legal'),
    ]);
    for (const name of ['brand1', 'other', 'admin']) {
      for (const decision of ['approve', 'reject'])
        expect((await decide(name, asset, decision)).status).toBe(403);
    }
    expect([await queueOf('legal'), await queueOf('brand1')]).toEqual([[asset.id], []]);

    expect((await decide('both', asset)).body).toMatchObject({
      stage: 'brand',
      may: { approve: false },
    });
    expect(await shownInTemporal(asset, 'brand')).toEqual([
      'brand',
      expect.stringContaining('stage 2 of 2: brand'),
    ]);
    expect(await Promise.all(['legal', 'both', 'brand1'].map(queueOf))).toEqual([
      [],
      [],
      [asset.id],
    ]);
    await decide('both', asset);
    expect((await decide('brand1', asset)).body.status).toBe('awaiting_approval');
    expect((await millrace.cli(['status', '--stage', 'brand'])).stdout).toContain(
      '(brand, 1 of 2)',
    );

    expect((await decide('brand2', asset)).body).toMatchObject({ status: 'approved', stage: null });
    const workflow = millrace.workflowOf(asset);
    expect(await workflow.result()).toBe('approved');
    expect((await workflow.describe()).searchAttributes.AssetStage?.[0] ?? null).toBeNull();
    await recordHistory('stages', workflow);
  });

  test("a signal with a proof decides its owner's stage", async () => {
    const asset = await ofPeople('signals.jpg');
    for (const name of ['brand1', 'legal']) {
      const { approver, proof } = (await as(name, 'POST', `/assets/${asset.id}/proof`)).body;
      await millrace.workflowOf(asset).signal('decide', { decision: 'approve', approver, proof });
    }
    expect((await shownInTemporal(asset, 'brand'))[0]).toBe('brand');
    expect((await millrace.get(`/assets/${asset.id}`)).decisions).toMatchObject([
      { verified: true },
    ]);
    const ignored = (await trailOf(asset)).find(({ type }) => type === 'signal_ignored');
    expect(ignored.summary).toContain('only the group legal');
  });

  test("reminders and escalation go to the stage's group", async () => {
    const asset = await ofPeople('reminded.jpg');
    const recipients = (subject, stage) =>
      millrace.until(`${subject} at ${stage}`, () =>
        mail
          .find(
            (it) =>
              it.subject.startsWith(subject) &&
              it.text.includes(`${asset.path}, at the stage ${stage}\n${millrace.url}`),
          )
          ?.to.value.map((to) => to.address),
      );
    expect(await recipients('Still waiting', 'legal')).toEqual(['both', 'legal'].map(address));
    await decide('legal', asset);
    expect(await recipients('Waiting', 'brand')).toEqual(['both', 'brand1', 'brand2'].map(address));
    expect(await recipients('Overdue', 'brand')).toEqual(
      ['both', 'brand1', 'brand2', 'lead'].map(address),
    );
  });

  test('a rule about a term that the taxonomy lacks stops the start', async () => {
    millrace.configure({ approval: [{ when: { term: ['People', 'Persons'] }, approvers: 2 }] });
    for (const role of ['server', 'worker'])
      expect(await millrace.cli([role])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining('no term "Persons"'),
      });
  });
});
