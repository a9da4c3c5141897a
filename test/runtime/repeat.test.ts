import { afterEach, expect, jest, test } from '@jest/globals';
import { repeat } from '../../src/runtime/repeat.ts';

const log = { info() {}, warn() {} };

afterEach(() => jest.useRealTimers());

test('a loop that is woken runs at once, but gathers the wakings of a busy spell', async () => {
  jest.useFakeTimers();
  const [start, runs] = [Date.now(), []];
  const loop = repeat('Work', 10_000, log, async () => void runs.push(Date.now() - start), 200);
  await jest.advanceTimersByTimeAsync(1000);
  for (let waking = 0; waking < 10; waking++) {
    loop.wake();
    await jest.advanceTimersByTimeAsync(30);
  }
  await jest.advanceTimersByTimeAsync(10_200);
  expect(runs).toEqual([0, 1000, 1200, 1400, 11_400]);
  await Promise.all([loop.stop(), jest.advanceTimersByTimeAsync(1)]);
});
