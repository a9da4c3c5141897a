import { unit } from '../../processing/tagging/vectors.ts';
import type { Term } from '../../processing/taxonomy/taxonomy.ts';
import type { Caller } from '../access/caller.ts';
import type { PictureSearch } from '../search/pictures/picture-search.ts';
import type { Ranking } from '../search/pictures/rank.ts';
import type { Services } from '../services.ts';
import type { Learner } from './learner.ts';
import { latestModel } from './lessons.ts';

/** The pictures that nobody has judged for a term, the likeliest first: by its examples, or else by its name. */
export async function suggestionsFor(
  { catalog: { db }, learner, pictures }: Services & { learner: Learner; pictures: PictureSearch },
  { path, name, synonyms }: Term,
  caller: Caller,
): Promise<Ranking> {
  const model = await latestModel(db);
  if (!model) return { matches: [], isCapped: false };
  await learner.learn(model);
  const weights = (await learner.lessons(model)).get(path)?.weights;
  const query = weights
    ? { model, vector: unit(weights) }
    : await pictures.embed([name, ...synonyms].join(', '));
  const judged = await db
    .selectFrom('examples')
    .select('assetSeq')
    .where('term', '=', path)
    .execute();
  const except = judged.map(({ assetSeq }) => assetSeq);
  // A retired asset cannot be judged, so it would keep its place for ever.
  const filter = { exceptRetired: true };
  // People learn as much from refusing a poor suggestion, so none is left out.
  return pictures.rank({ query: { ...query, good: -1, weak: -1 }, filter, caller, except });
}
