import { readFile } from 'node:fs/promises';
import { installedFile } from '../../../platform/installation.ts';
import { isWithin, wordsFor, type Taxonomy, type Term } from '../../taxonomy/taxonomy.ts';
import type { Tag } from '../tagger.ts';
import { dot } from '../vectors.ts';
import { captionFor } from './embedding-model.ts';
import type { Model } from './open-model.ts';
import { meansPeople, PEOPLE_PHRASES, peopleQuestion } from './people.ts';
import { sigmoid } from './statistics.ts';

export type Score = Omit<Tag, 'source'>;

interface Scorer {
  /** Whatever the scores depend on besides the model's files. It goes into the recipe as JSON. */
  vocabulary: unknown;
  scoresFor(embedding: Float32Array): Score[];
}

interface Prompt {
  phrase: string;
  term: Term;
}

/** Scores a picture against the taxonomy's own terms, with no training. */
export async function termScorer(taxonomy: Taxonomy, model: Model): Promise<Scorer> {
  const { calibration } = model;
  const { people } = calibration;
  const peopleTerms = taxonomy.terms.filter((term) => people && wordsFor(term).some(meansPeople));
  const prompts = taxonomy.terms
    .filter((term) => !peopleTerms.includes(term))
    .flatMap((term) => promptsFor(term, taxonomy));
  const kindsOfPeople = taxonomy.terms.filter((term) =>
    peopleTerms.some((branch) => isWithin(term, branch)),
  );

  const background = await backgroundPhrases();
  const vectors = await model.embedPhrases([
    ...prompts.map(({ phrase }) => phrase),
    ...background,
    ...PEOPLE_PHRASES,
  ]);
  const question = peopleQuestion(vectors.splice(-PEOPLE_PHRASES.length));

  return {
    vocabulary: [prompts.map(({ phrase, term }) => [phrase, term.path]), peopleTerms, background],
    scoresFor(embedding) {
      const all = vectors.map((vector) => dot(vector, embedding));
      const byPrompt = calibration.confidences(
        all.slice(0, prompts.length),
        all.slice(prompts.length),
      );
      const byTerm = new Map<Term, number>();
      for (const [index, { term }] of prompts.entries()) {
        byTerm.set(term, Math.max(byPrompt[index] ?? 0, byTerm.get(term) ?? 0));
      }
      if (people) {
        const someone = sigmoid(people.slope * (dot(question, embedding) - people.even));
        // Cap each term under People at the confidence that anyone is in the picture, so that a
        // baby elephant is not tagged Baby.
        for (const term of kindsOfPeople)
          byTerm.set(term, Math.min(byTerm.get(term) ?? 1, someone));
      }
      return [...byTerm].map(([{ name, path }, confidence]) => ({
        label: name,
        confidence,
        term: path,
      }));
    },
  };
}

/**
 * Makes a prompt for the name and for each synonym. If several terms share a word, the prompt adds
 * the parent as a hint.
 */
function promptsFor(term: Term, taxonomy: Taxonomy): Prompt[] {
  const parent = term.levels.at(-2);
  return wordsFor(term).map((word) => {
    const needsHint = parent !== undefined && taxonomy.find(word).length > 1;
    return { phrase: captionFor(needsHint ? `${word}, a type of ${parent}` : word), term };
  });
}

async function backgroundPhrases(): Promise<string[]> {
  const text = await readFile(installedFile('data/background-words.txt'), 'utf8');
  return text.replace(/^#.*/gm, '').trim().split(/\s+/).map(captionFor);
}
