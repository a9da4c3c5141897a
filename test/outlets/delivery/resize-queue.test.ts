import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { ResizeQueue } from '../../../src/outlets/delivery/resize-queue.ts';

const [SMALL, LARGE] = [20, 3000];

/** A queue on one core, whose work ends only when the test says so. */
function openQueue() {
  const queue = new ResizeQueue(1);
  const started = new Map();
  const work = (key, cost) => ({
    key,
    cost,
    run: (signal) => new Promise((resolve) => started.set(key, { signal, resolve })),
  });
  return {
    started,
    ask(key, cost, client = 'one') {
      const leaving = new AbortController();
      const result = queue.run(work(key, cost), { client, signal: leaving.signal });
      return { result: result.catch(({ message }) => message), leave: () => leaving.abort() };
    },
    prepare: (key) => queue.runWhenIdle(work(key, SMALL)),
    async finish(key) {
      started.get(key).resolve(`made ${key}`);
      await nextTurn();
      await nextTurn();
    },
  };
}

test('equal requests share their work, which goes on while one of them waits', async () => {
  const { ask, finish, started } = openQueue();
  const [first, second] = [ask('a', LARGE), ask('a', LARGE, 'two')];
  first.leave();
  expect(started.get('a').signal.aborted).toBe(false);
  await finish('a');
  expect([await second.result, started.size]).toEqual(['made a', 1]);
});

test('work that everybody has left is stopped, or never begun', async () => {
  const { ask, started } = openQueue();
  const requests = Array.from({ length: 64 }, (_, index) => ask(`large ${index}`, LARGE));
  for (const { leave } of requests) leave();
  await nextTurn();
  expect([...started].map(([key, { signal }]) => [key, signal.aborted])).toEqual([
    ['large 0', true],
  ]);
});

test('small work starts beside large, and cheap work and other clients go first', async () => {
  const { ask, finish, started } = openQueue();
  for (const key of ['large 1', 'large 2']) ask(key, LARGE);
  for (const key of ['medium 1', 'medium 2']) ask(key, 400);
  ask('small', SMALL);
  ask('other', 400, 'two');
  for (const key of ['medium 1', 'other', 'small']) await finish(key);
  expect([...started.keys()]).toEqual(['large 1', 'medium 1', 'other', 'small', 'medium 2']);
});

test('a full queue refuses the work of whoever filled it, also behind the same address', async () => {
  const { ask, finish } = openQueue();
  const flood = Array.from({ length: 300 }, (_, index) => ask(`large ${index}`, LARGE));
  const shoppers = [ask('near', SMALL), ask('far', LARGE, 'two')];
  expect(await flood.at(-1).result).toMatch('Too many pictures');
  for (const key of ['near', 'large 0', 'far']) await finish(key);
  expect(await Promise.all(shoppers.map(({ result }) => result))).toEqual([
    'made near',
    'made far',
  ]);
});

test('work that nobody has asked for waits until there is no other, or until somebody asks', async () => {
  const { ask, prepare, finish, started } = openQueue();
  ask('a', SMALL);
  ask('b', SMALL);
  prepare('wanted');
  prepare('spare');
  ask('wanted', SMALL);
  for (const key of ['a', 'b']) await finish(key);
  expect([...started.keys()]).toEqual(['a', 'b', 'wanted']);
  await finish('wanted');
  expect(started.has('spare')).toBe(true);
});
