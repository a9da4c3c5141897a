import { expect, test } from '@jest/globals';
import { Attempt } from '../../../src/assets/runs/attempt.ts';
import { countFailure } from '../../../src/assets/runs/retry-budget.ts';
import { stepsConfigSchema } from '../../../src/assets/steps/step-options.ts';
import { describeById } from '../../../src/assets/views/describe-assets.ts';
import { act } from '../../../src/operations/jobs/actions.ts';
import { PermanentError, UnreachableError } from '../../../src/platform/errors.ts';
import { receiveText, onEachEngine } from '../../support/services.ts';

const options = stepsConfigSchema.parse({}).move;

onEachEngine((services) => {
  const attemptAt = (run, number) => new Attempt(services, run, 'move', number);
  const setType = (type) => ({ found: { type } });

  test('an attempt that timed out can neither commit nor fail beside its retry', async () => {
    const run = await receiveText(services, 'fenced');
    const [frozen, retry] = [attemptAt(run, 1), attemptAt(run, 2)];
    await frozen.begin();
    await retry.begin();
    await expect(frozen.commit(setType('old'))).rejects.toThrow('newer attempt');
    await expect(frozen.fail(new PermanentError('no'), options)).rejects.toThrow('newer attempt');
    await retry.commit(setType('new'));
    await frozen.commit(setType('old'));

    expect(await describeById(services, run.assetId)).toMatchObject({ type: 'new', error: null });
    expect(await attemptAt(run, 3).begin()).toBe('processing');
  });

  test('an attempt of an earlier run writes nothing', async () => {
    const run = await receiveText(services, 'overtaken');
    const attempt = attemptAt(run, 1);
    await attempt.begin();
    await act(services, run.assetId, { action: 'cancel' });
    expect(await attempt.commit(setType('late'))).toBe('cancelled');
    await act(services, run.assetId, { action: 'retry' });
    expect(await attempt.commit(setType('late'))).toBe('superseded');
    expect((await describeById(services, run.assetId)).type).toBeNull();
  });

  test('a file that keeps killing workers fails, but orderly shutdowns cost it nothing', async () => {
    const run = await receiveText(services, 'poison');
    for (let number = 1; number <= 20; number++) {
      expect(await attemptAt(run, number).begin()).toHaveProperty('version');
      if (number <= 10) await attemptAt(run, number).release();
    }
    expect(await attemptAt(run, 21).begin()).toEqual({
      reason: expect.stringMatching(/died/),
      budget: 'no attempts are left',
      assetStatus: 'failed',
    });
    expect((await describeById(services, run.assetId)).status).toBe('failed');
  });
});

function delaysFor(error) {
  const delays = [];
  let spent = { failures: 0, outages: 0, unreachableSince: null };
  for (let clock = 0; ; clock += delays.at(-1)) {
    const charged = countFailure(spent, error, options, clock);
    if (charged.retryInMs === undefined) return delays;
    spent = charged.spent;
    delays.push(charged.retryInMs);
  }
}

test('by default: five retries from 2 s, an hour for an outage, none for a permanent fault', () => {
  expect(delaysFor(new Error('hiccup'))).toEqual([2000, 4000, 8000, 16_000, 32_000]);
  expect(delaysFor(new PermanentError('hopeless'))).toEqual([]);
  const outage = delaysFor(new UnreachableError('down'));
  expect(Math.round(outage.reduce((sum, delay) => sum + delay) / 60_000)).toBe(60);
  expect(delaysFor(new UnreachableError('busy', { retryAfterMs: 90_000 }))[0]).toBe(90_000);
});
