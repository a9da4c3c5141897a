import { readFile } from 'node:fs/promises';
import { installedFile } from '../../../platform/installation.ts';
import { wordsFor, type Taxonomy, type Term } from '../../taxonomy/taxonomy.ts';

/** These models learned from captions, and score a term better in a sentence than on its own. */
export function captionFor(subject: string): string {
  return `a photo of ${subject.toLowerCase()}.`;
}

/** Names that mean nothing. The model finds them a little like every picture, so a name has to do better. */
export const NONSENSE = [
  'xq7',
  'b204',
  'item 58',
  'qwvz',
  'kt-90',
  'zindra',
  'ref 3310',
  'molvex',
].map(captionFor);

/** Gives a test for codes, which say nothing of what a picture shows: `P100`, or `Line 4` beside `Line 5`. */
export function codesIn({ terms }: Taxonomy): (word: string) => boolean {
  const stemOf = (word: string): string => word.toLowerCase().replace(/\d+/g, '0');
  const series = new Map<string, Set<string>>();
  for (const word of terms.flatMap(wordsFor))
    series.set(
      stemOf(word),
      (series.get(stemOf(word)) ?? new Set<string>()).add(word.toLowerCase()),
    );
  return (word) =>
    /\d/.test(word) &&
    (!/[a-z]{4}|\P{ASCII}/iu.test(word) || (series.get(stemOf(word))?.size ?? 0) > 1);
}

/** A phrase for the name and for each synonym. If several terms share a word, it has the parent as a hint. */
export function phrasesFor(
  term: Term,
  taxonomy: Taxonomy,
  isCode: (word: string) => boolean,
): string[] {
  const parent = term.levels.at(-2);
  return wordsFor(term)
    .filter((word) => !isCode(word))
    .map((word) => {
      const needsHint = parent !== undefined && taxonomy.find(word).length > 1;
      return captionFor(needsHint ? `${word}, a type of ${parent}` : word);
    });
}

/** Phrases about all sorts of things, most of which are not in any one picture. */
export async function backgroundPhrases(): Promise<string[]> {
  const text = await readFile(installedFile('data/background-words.txt'), 'utf8');
  return text.replace(/^#.*/gm, '').trim().split(/\s+/).map(captionFor);
}
