import { missingMeasures } from '../../assets/checks/checks.ts';
import { measureTitle } from '../../assets/checks/measure-title.ts';
import { newestOf, type AssetState } from '../../assets/records/state.ts';
import { findEmbedding } from '../../assets/search/pictures/embeddings.ts';
import { unit, vectorOf } from '../../processing/tagging/vectors.ts';
import { Learner } from '../../assets/teaching/learner.ts';
import { latestModel } from '../../assets/teaching/lessons.ts';
import type { Scoring } from '../../assets/teaching/score-stored.ts';
import { LocalTagger } from '../../processing/tagging/local/local-tagger.ts';
import { ModelUnavailableError } from '../../processing/tagging/tagger.ts';
import type { Config, Services } from '../services.ts';
import { concernsScores } from './impact.ts';

/** Enough to load a model that is on this machine, and to embed a few hundred new names. */
const MODEL_WAIT_MS = 25_000;

export interface TrialScoring extends Scoring {
  /** Gives the newest version in this state what the `tag` step would measure of its title. */
  measureTitleOf(state: AssetState): Promise<void>;
}

/**
 * Lends `use` the scoring that a new taxonomy would have, with each lesson under its term's new path. There is none
 * if the terms are the same, or if the model cannot be had in time.
 */
export async function withScoring<Result>(
  services: Services,
  config: Config,
  earlier: Config[],
  successors: Map<string, string>,
  use: (scoring?: TrialScoring) => Promise<Result>,
): Promise<Result> {
  const { tagging } = config;
  const inUse = concernsScores(config, earlier) && (await latestModel(services.catalog.db));
  if (tagging.type !== 'local' || !inUse) return use();
  const learner = new Learner(services);
  const tagger = new LocalTagger({ ...tagging, waitForModel: MODEL_WAIT_MS }, config, services.log);
  try {
    const [{ recipe: model }, scorer] = [await tagger.ready(), await tagger.scorer()];
    // The job will fit the latest marks before it scores.
    while (model === inUse && !(await learner.learn(model)));
    const renamed = <Value>(byTerm: ReadonlyMap<string, Value> = new Map()): Map<string, Value> =>
      new Map([...byTerm].map(([term, value]) => [successors.get(term) ?? term, value]));
    return await use({
      model,
      async measureTitleOf(state) {
        const { db } = services.catalog;
        const record = newestOf(state);
        if (!missingMeasures(config, record).includes('matchesTitle')) return;
        const stored = await findEmbedding(db, state.asset.seq, record.version.arrival);
        if (stored?.model !== model) return;
        const picture = unit(vectorOf(stored.vector));
        record.version.titleMatch = (
          await measureTitle(db, config, tagger, record, picture)
        ).titleMatch;
      },
      lessons: renamed(await learner.lessons(model)),
      score: (picture, { lessons, marks }) => scorer(picture, { lessons, marks: renamed(marks) }),
    });
  } catch (error) {
    if (error instanceof ModelUnavailableError) return await use();
    throw error;
  } finally {
    await Promise.all([tagger.close(), learner.close()]);
  }
}
