import { findDeferred, resumeDeferred } from '../pipeline/deferred.ts';
import { repeat, type Repeating } from '../repeat.ts';
import type { Services } from '../services.ts';
import type { Tagger } from './tagger.ts';

const BATCH = 100;

/** Loads the model at start-up, and tags the assets that went on without it once it is there. */
export function startCatchingUp({ catalog, config, log }: Services, tagger: Tagger): Repeating {
  const stopping = new AbortController();
  let isFirst = true;

  const loop = repeat('Tagging', config.sweepEvery, log, async () => {
    const untagged = await findDeferred(catalog, 'tag', BATCH);
    if (untagged.length === 0 && !isFirst) return;
    try {
      await tagger.ready(stopping.signal);
    } catch (error) {
      if (stopping.signal.aborted) return;
      throw error;
    }
    isFirst = false;
    for (const id of untagged) await resumeDeferred(catalog, id, ['tag', 'mapTaxonomy']);
    return untagged.length === BATCH ? 'more' : undefined;
  });

  return {
    ...loop,
    stop(): Promise<void> {
      stopping.abort();
      return loop.stop();
    },
  };
}
