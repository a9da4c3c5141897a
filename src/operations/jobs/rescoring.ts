import type { Learner } from '../../assets/teaching/learner.ts';
import { latestModel } from '../../assets/teaching/lessons.ts';
import { scoreStored } from '../../assets/teaching/score-stored.ts';
import { seeExamples } from '../../assets/teaching/see-examples.ts';
import { UnreachableError } from '../../platform/errors.ts';
import { LocalTagger } from '../../processing/tagging/local/local-tagger.ts';
import { ModelUnavailableError, type Tagger } from '../../processing/tagging/tagger.ts';
import type { JobRow } from '../../storage/catalog/tables.ts';
import { concernsScores } from '../rules/impact.ts';
import type { Services } from '../services.ts';
import type { JobAsset } from './job-assets.ts';
import type { JobRequest } from './job-request.ts';

type Scorers = Services & { tagger: Tagger | undefined; learner: Learner };

/** About as many as one transaction takes. */
const SCORED_AT_ONCE = 500;

/**
 * The next of a job's assets, with new scores if the job is to tag them again. It happens outside the transaction, which
 * would hold up other writers. An asset that has no embedding gets no scores, and so goes through the `tag` step.
 */
export async function withScores(
  services: Scorers,
  request: JobRequest,
  assets: JobAsset[],
): Promise<JobAsset[]> {
  const { tagger, learner, catalog } = services;
  if (!(tagger instanceof LocalTagger) || assets.length === 0) return assets;
  if (!(await isRescoring(services, request)) || !(await latestModel(catalog.db))) return assets;
  try {
    const [{ recipe: model }, score] = [await tagger.ready(), await tagger.scorer()];
    while (!(await learner.learn(model)));
    const some = assets.slice(0, SCORED_AT_ONCE);
    const scoring = { model, score, lessons: await learner.lessons(model) };
    const scores = await scoreStored(
      catalog.db,
      scoring,
      some.map(({ id }) => id),
    );
    return some.map((asset) => ({ ...asset, scores: scores.get(asset.id) }));
  } catch (error) {
    if (!(error instanceof ModelUnavailableError)) throw error;
    if (tagger.status.state === 'preparing') throw new UnreachableError(error.message);
    return assets;
  }
}

async function isRescoring(
  { config, rules, catalog }: Services,
  request: JobRequest,
): Promise<boolean> {
  if (request.action === 'apply') return concernsScores(config, await rules.earlier(catalog.db));
  const steps = request.action === 'reprocess' ? request.steps : undefined;
  return (
    steps?.includes('tag') === true && steps.every((it) => it === 'tag' || it === 'mapTaxonomy')
  );
}

/** A job that teaches is done once the lessons are fitted, and one that shows a new model the examples once it has seen all. */
export async function hasLearned(
  services: Scorers,
  { request, unfinished }: JobRow,
): Promise<boolean> {
  const { catalog, learner, tagger } = services;
  if (request.action === 'reprocess' && request.filter.isTaught && tagger instanceof LocalTagger)
    return unfinished === 0 && seeExamples(services, tagger);
  const model = request.action === 'teach' ? await latestModel(catalog.db) : undefined;
  return model === undefined || learner.learn(model);
}
