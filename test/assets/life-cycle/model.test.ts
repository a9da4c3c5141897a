import path from 'node:path';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { onEachSetUp } from '../../support/backends.ts';
import { expectTrueFailureTotals } from '../../support/failure-totals.ts';
import { Library } from '../../support/library.ts';
import { ModelWithFeed } from './model-with-feed.ts';
import { commands } from './operations.ts';
import { openForStories, Story } from './story.ts';

const SEED = Number(process.env.MODEL_SEED ?? 1);
/** On each set-up. */
const OPERATIONS = Number(process.env.MODEL_OPERATIONS ?? 150);
/** A long run begins again on an empty catalog, so that it does not slow down. */
const STORIES_A_CATALOG = 100;

/** Returns the operations that were done. A failure lists them. */
async function play(library, folder, sequence) {
  const model = new ModelWithFeed();
  const story = await new Story(library, folder).begin(model);
  try {
    await fc.asyncModelRun(() => ({ model, real: story }), sequence);
  } catch (error) {
    error.message = ['', ...story.log.map(({ what }) => what), '', error.message].join('\n');
    throw error;
  } finally {
    await library.settle();
  }
  return story.log;
}

onEachSetUp((environment) => {
  const library = new Library();

  test(
    'the library follows the model through any sequence of operations',
    async () => {
      const counts = {};
      let done = 0;

      let folder;
      // Each story has a seed of its own, so the seed in a failure's report replays it at once.
      for (let count = 0; done < OPERATIONS; count++) {
        if (count % STORIES_A_CATALOG === 0) {
          folder = path.join(library.folder, String(count));
          await openForStories(library, folder, await environment());
        }
        const follows = fc.asyncProperty(commands, async (sequence) => {
          for (const { kind } of await play(library, folder, sequence)) {
            counts[kind] = (counts[kind] ?? 0) + 1;
            done++;
          }
          await expectTrueFailureTotals(library.services.catalog.db);
        });
        await fc.assert(follows, {
          seed: SEED + count,
          numRuns: 1,
          unbiased: true,
          includeErrorInReport: true,
          // Shrinking would replay the story hundreds of times. The report lists its operations.
          endOnFailure: true,
        });
      }
      expect(done).toBeGreaterThanOrEqual(OPERATIONS);
      if (process.env.MODEL_OPERATIONS) console.info(`${done} operations:`, counts);
    },
    Math.min(OPERATIONS * 1000 + 120_000, 2 ** 30),
  );
});
