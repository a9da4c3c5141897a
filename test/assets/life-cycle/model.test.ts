import path from 'node:path';
import { test } from '@jest/globals';
import fc from 'fast-check';
import { onEachSetUp } from '../../support/backends.ts';
import { expectTrueFailureTotals } from '../../support/failure-totals.ts';
import { Library } from '../../support/library.ts';
import { ModelWithFeed } from './model-with-feed.ts';
import { commands } from './commands.ts';
import { openForStories, Story } from './story.ts';

const SEED = Number(process.env.MODEL_SEED ?? 1);
/** On each set-up. */
const OPERATIONS = Number(process.env.MODEL_OPERATIONS ?? 150);
/** A long run begins again on an empty catalog, so that it does not slow down. */
const STORIES_A_CATALOG = 10;

/** Returns the operations that were done, and what went wrong in the last of them. */
async function play(library, folder, seed) {
  const [sequence] = fc.sample(commands, { seed, numRuns: 1, unbiased: true });
  const model = new ModelWithFeed();
  const story = await new Story(library, folder).begin(model);
  let fault;
  try {
    await fc.asyncModelRun(() => ({ model, real: story }), sequence);
    await library.settle();
    await expectTrueFailureTotals(library.services.catalog.db);
  } catch (error) {
    fault = [`MODEL_SEED=${seed}`, ...story.log.map(({ what }) => what), error.message].join('\n');
  }
  return { log: story.log, fault };
}

onEachSetUp((environment) => {
  const library = new Library();

  test(
    'the library follows the model through any sequence of operations',
    async () => {
      const [counts, faults] = [{}, []];
      let done = 0;

      let folder;
      // Each story has a seed of its own, which replays it at once. So nothing is shrunk.
      for (let count = 0, isSpoilt = false; done < OPERATIONS; count++) {
        if (count % STORIES_A_CATALOG === 0 || isSpoilt) {
          folder = path.join(library.folder, String(count));
          await openForStories(library, folder, await environment());
        }
        const { log, fault } = await play(library, folder, SEED + count);
        for (const { kind } of log) counts[kind] = (counts[kind] ?? 0) + 1;
        done += log.length;
        isSpoilt = fault !== undefined;
        if (fault) faults.push(fault);
      }
      if (process.env.MODEL_OPERATIONS) console.info(`${done} operations:`, counts);
      if (faults.length > 0) throw new Error(faults.join('\n\n'));
    },
    Math.min(OPERATIONS * 3000 + 240_000, 2 ** 30),
  );
});
