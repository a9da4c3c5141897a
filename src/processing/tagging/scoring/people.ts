import { foldWording } from '../../taxonomy/wording.ts';
import { captionFor } from './phrases.ts';

// Captions mention the racket or the pizza but not the person, so "people" rarely outscores a
// taxonomy's other terms. Whether anyone is in the picture is therefore scored separately.

const SOMEONE = ['a person', 'people', 'a man', 'a woman', 'a child'];
const NOBODY = ['an object', 'an empty place', 'an animal', 'food', 'a vehicle', 'a room'];

/** Comparing "a man and a dog" with "a dog" cancels out the dog, and leaves what people add. */
const SUBJECTS = `dog car pizza kitchen beach street book horse bicycle field table ball tree
  mountain laptop boat`
  .split(/\s+/)
  .map((subject) => `a ${subject}`);
const ACCOMPANIED = SUBJECTS.flatMap((subject) =>
  ['a man', 'a woman', 'people'].map((who) => `${who} and ${subject}`),
);

/** Each group's mean similarity counts towards the answer with its weight. */
const WEIGHTED = [
  { subjects: SOMEONE, weight: 0.5 },
  { subjects: NOBODY, weight: -0.5 },
  { subjects: ACCOMPANIED, weight: 1 },
  { subjects: SUBJECTS, weight: -1 },
].flatMap(({ subjects, weight }) =>
  subjects.map((subject) => ({ phrase: captionFor(subject), weight: weight / subjects.length })),
);

export const PEOPLE_PHRASES = WEIGHTED.map(({ phrase }) => phrase);

const WORDS_FOR_PEOPLE = new Set(
  `people person persons human humans mensch menschen personen personne personnes gens personas
  gente persone pessoa pessoas mensen persoon personer ludzie люди человек 人 人物 사람`.split(
    /\s+/,
  ),
);

export function meansPeople(text: string): boolean {
  return WORDS_FOR_PEOPLE.has(foldWording(text).replace(/^an? /, ''));
}

/**
 * Combines the embeddings of `PEOPLE_PHRASES` into one vector. Its dot product with a picture's
 * embedding is the score for whether the picture shows people.
 */
export function peopleQuestion(embeddings: Float32Array[]): Float32Array {
  const question = new Float32Array(embeddings[0]?.length ?? 0);
  for (const [index, embedding] of embeddings.entries()) {
    const weight = WEIGHTED[index]?.weight ?? 0;
    for (const [at, value] of embedding.entries()) question[at]! += weight * value;
  }
  return question;
}
