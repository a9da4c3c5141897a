import { expect, test } from '@jest/globals';
import { newestOf } from '../../../src/assets/records/state.ts';
import { customStepsSchema } from '../../../src/assets/steps/custom-steps.ts';
import { appliesTo } from '../../../src/assets/steps/step-outputs.ts';
import { finish, happen, reachReview, withConfig } from '../../support/life-cycle.ts';
import { onEachEngine, receiveText } from '../../support/services.ts';

const service = { url: 'https://steps.example/check', secret: 'whsec_c3RlcHM=' };

onEachEngine((services) => {
  /** A process that has these custom steps. */
  const knowing = (steps) =>
    withConfig(services, { customSteps: customStepsSchema('.').parse(steps) });
  const checking = () => knowing({ check: { after: 'enrich', ...service } });
  const namesIn = (state) => newestOf(state).steps.map(({ name }) => name);

  test("a worker that does not know a step keeps that step's rejection", async () => {
    const { assetId } = await receiveText(checking(), 'blurred');
    const output = { metadata: {}, tags: [], reject: 'It is blurred.' };
    await finish(checking(), assetId, 'check', { output });

    expect(newestOf(await reachReview(services, assetId)).version).toMatchObject({
      run: 1,
      status: 'rejected',
      stepOutputs: [{ step: 'check', ...output }],
    });
  });

  test.each([
    ['150', true],
    ['$150', true],
    ['50', false],
    [null, false],
  ])('whether a step for prices from 100 applies to the price %s is %s', async (price, applies) => {
    const when = { metadata: { price: '>=100' } };
    const pricing = knowing({ check: { after: 'enrich', when, ...service } });
    const { assetId } = await receiveText(pricing, `priced at ${price}`);
    const edit = { set: { price }, revert: [], lists: 'add' };
    const state = await happen(pricing, assetId, { type: 'edit', edit });
    expect(appliesTo(pricing.config.customSteps, 'check', newestOf(state))).toBe(applies);
  });

  test('a run that passed a step by is started again', async () => {
    const { assetId } = await receiveText(checking(), 'passed by');
    const state = await reachReview(checking(), assetId);
    expect(newestOf(state).version).toMatchObject({ run: 2, status: 'processing' });
    expect(namesIn(state)).toContain('check');
  });

  test('a step after approval that was renamed during the review is due under its new name', async () => {
    const [before, after] = ['old', 'renamed'].map((name) =>
      knowing({ [name]: { after: 'approve', ...service } }),
    );
    const { assetId } = await receiveText(before, 'renamed');
    await reachReview(before, assetId);

    const state = await happen(after, assetId, { type: 'reachReview' });
    expect(newestOf(state).version).toMatchObject({ run: 1, status: 'awaiting_approval' });
    expect([namesIn(state).includes('old'), namesIn(state).includes('renamed')]).toEqual([
      false,
      true,
    ]);
  });
});
