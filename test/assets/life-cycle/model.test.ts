import path from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { onEachSetUp } from '../../support/backends.ts';
import { Library } from '../../support/library.ts';
import { ModelWithFeed } from './model-with-feed.ts';
import { commands } from './operations.ts';
import { openForStories, Story } from './story.ts';

const SEED = Number(process.env.MODEL_SEED ?? 1);
/** On each set-up. */
const OPERATIONS = Number(process.env.MODEL_OPERATIONS ?? 300);
/** A long run begins again on an empty catalog, so that it does not slow down. */
const STORIES_A_CATALOG = 100;
const SHRINKING_MS = 120_000;

onEachSetUp((environment) => {
  const library = new Library();

  test(
    'the library follows the model through any sequence of operations',
    async () => {
      const counts = {};
      let done = 0;
      function onOperation(name) {
        counts[name] = (counts[name] ?? 0) + 1;
        done++;
      }

      let folder;
      // Each story has a seed of its own, so the seed in a failure's report replays it at once.
      for (let count = 0; done < OPERATIONS; count++) {
        if (count % STORIES_A_CATALOG === 0) {
          folder = path.join(library.folder, String(count));
          await openForStories(library, folder, await environment());
        }
        const follows = fc.asyncProperty(commands, async (sequence) => {
          const model = new ModelWithFeed();
          const real = await new Story(library, folder, onOperation).begin(model);
          await fc.asyncModelRun(() => ({ model, real }), sequence).finally(() => library.settle());
        });
        await fc.assert(follows, {
          seed: SEED + count,
          numRuns: 1,
          unbiased: true,
          includeErrorInReport: true,
          skipAllAfterTimeLimit: SHRINKING_MS,
        });
      }
      expect(done).toBeGreaterThanOrEqual(OPERATIONS);
      if (process.env.MODEL_OPERATIONS) console.info(`${done} operations:`, counts);
    },
    2 * SHRINKING_MS + Math.min(OPERATIONS * 1000, 2 ** 30),
  );
});
