import { headingsIn, questionsIn } from '../../taxonomy/one-of.ts';
import { isWithin, wordsFor, type Taxonomy, type Term } from '../../taxonomy/taxonomy.ts';
import type { Calibration } from '../local/siglip/calibration.ts';
import { dot } from '../vectors.ts';
import { meansPeople, PEOPLE_PHRASES, peopleQuestion } from './people.ts';
import { backgroundPhrases, codesIn, NONSENSE, phrasesFor } from './phrases.ts';
import { median, sigmoid, softmax } from './statistics.ts';

// SigLIP's own probability is the chance that a text is the picture's exact caption, so it is near
// zero even for a correct term. This file turns its logits into roughly calibrated probabilities.

/**
 * A smaller taxonomy is scored as if it had this many phrases, so that its best term does not win
 * just for lack of competition.
 */
const FEWEST_RIVALS = 50;

/** The extra penalty for each logit by which a phrase trails the best phrase. */
const RUNNER_UP_PENALTY = 1.5;

/** The log odds that a phrase gains for each `spread` by which it stands out. */
const TERM_SLOPE = 1.2;

/** The rules that decide a picture's tags. */
export interface Vocabulary {
  taxonomy: Taxonomy;
  mapping: { oneOf: string[] };
}

export interface TextModel {
  calibration: Calibration;
  embedPhrases(phrases: string[]): Promise<Float32Array[]>;
}

export interface NameScorer {
  /** The terms to choose from in each branch of `mapping.oneOf`. */
  questions: Term[][];
  /** The embeddings of the background phrases. */
  background: Float32Array[];
  /** The name of a term that is `taught` competes only with those in its own branch. */
  confidences(picture: Float32Array, taught: (term: Term) => boolean): Map<Term, number>;
  /** By how many spreads a term's name fits a picture better than names that mean nothing. */
  leadOverNonsense(term: Term, picture: Float32Array): number;
}

/** Terms at the top of the taxonomy count as one branch. */
export function branchOf({ levels }: Pick<Term, 'levels'>): string | undefined {
  return levels.length > 1 ? levels[0] : undefined;
}

/** Scores a picture against the names of the taxonomy's terms, with no training. */
export async function nameScorer(
  { taxonomy, mapping }: Vocabulary,
  model: TextModel,
): Promise<NameScorer> {
  const { scale, spread, people } = model.calibration;
  const headings = headingsIn(taxonomy, mapping.oneOf);
  const questions = questionsIn(taxonomy, mapping.oneOf);
  const free = taxonomy.terms.filter((term) => !headings.some((it) => isWithin(term, it)));
  const peopleTerms = free.filter((term) => wordsFor(term).some(meansPeople));
  const kindsOfPeople = free.filter((term) => peopleTerms.some((it) => isWithin(term, it)));
  const competing = free.filter((term) => !peopleTerms.includes(term));

  const isCode = codesIn(taxonomy);
  const phrases = new Map(
    [...competing, ...questions.flat()].map((it) => [it, phrasesFor(it, taxonomy, isCode)]),
  );
  const background = await backgroundPhrases();
  const texts = [...[...phrases.values()].flat(), ...background, ...NONSENSE, ...PEOPLE_PHRASES];
  const embedded = new Map(
    (await model.embedPhrases(texts)).map((vector, at) => [texts[at], vector]),
  );
  const vectorsOf = (some: string[] = []): Float32Array[] =>
    some.map((text) => embedded.get(text)!);
  const vectors = new Map([...phrases].map(([term, own]) => [term, vectorsOf(own)]));
  const [backgroundVectors, someone] = [
    vectorsOf(background),
    peopleQuestion(vectorsOf(PEOPLE_PHRASES)),
  ];
  const rivals = competing.reduce((count, term) => count + vectors.get(term)!.length, 0);
  // Roughly how many spreads the best of this many unrelated phrases would stand out by chance.
  const luck = Math.sqrt(2 * Math.log(Math.max(rivals, FEWEST_RIVALS)));

  const bestLogit = (some: Float32Array[], picture: Float32Array): number =>
    scale * some.reduce((most, vector) => Math.max(most, dot(vector, picture)), -1);
  const nonsense = vectorsOf(NONSENSE);

  function leadOverNonsense(term: Term, picture: Float32Array): number {
    const own = vectors.get(term);
    return own ? (bestLogit(own, picture) - bestLogit(nonsense, picture)) / spread : Infinity;
  }

  function confidences(picture: Float32Array, taught: (term: Term) => boolean): Map<Term, number> {
    const logitOf = (term: Term): number => bestLogit(vectors.get(term)!, picture);
    const typical = scale * median(backgroundVectors.map((vector) => dot(vector, picture)));
    const found = new Map(competing.map((term) => [term, logitOf(term)]));
    let bestOfAll = -Infinity;
    const bestInBranch = new Map<string | undefined, number>();
    for (const [term, logit] of found) {
      const branch = branchOf(term);
      if (!taught(term)) bestOfAll = Math.max(bestOfAll, logit);
      bestInBranch.set(branch, Math.max(bestInBranch.get(branch) ?? -Infinity, logit));
    }
    for (const [term, logit] of found) {
      const best = Math.max(bestOfAll, bestInBranch.get(branchOf(term)) ?? logit);
      const lead = logit - typical - RUNNER_UP_PENALTY * (best - logit);
      found.set(term, sigmoid(TERM_SLOPE * (lead / spread - luck)));
    }

    // Cap each term under People at the confidence that anyone is in the picture, so that a baby
    // elephant is not tagged Baby.
    const anyone = sigmoid(people.slope * (dot(someone, picture) - people.even));
    for (const term of kindsOfPeople) found.set(term, Math.min(found.get(term) ?? 1, anyone));
    for (const choices of questions) {
      const shares = softmax(choices.map(logitOf));
      for (const [at, term] of choices.entries())
        found.set(term, vectors.get(term)?.length ? shares[at]! : 0);
    }
    return found;
  }
  return { questions, background: backgroundVectors, confidences, leadOverNonsense };
}
