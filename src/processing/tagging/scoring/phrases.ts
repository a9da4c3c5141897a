import { readFile } from 'node:fs/promises';
import { installedFile } from '../../../platform/installation.ts';
import { wordsFor, type Taxonomy, type Term } from '../../taxonomy/taxonomy.ts';

/** These models learned from captions, and score a term better in a sentence than on its own. */
export function captionFor(subject: string): string {
  return `a photo of ${subject.toLowerCase()}.`;
}

/** A phrase for the name and for each synonym. If several terms share a word, it has the parent as a hint. */
export function phrasesFor(term: Term, taxonomy: Taxonomy): string[] {
  const parent = term.levels.at(-2);
  return wordsFor(term).map((word) => {
    const needsHint = parent !== undefined && taxonomy.find(word).length > 1;
    return captionFor(needsHint ? `${word}, a type of ${parent}` : word);
  });
}

/** Phrases about all sorts of things, most of which are not in any one picture. */
export async function backgroundPhrases(): Promise<string[]> {
  const text = await readFile(installedFile('data/background-words.txt'), 'utf8');
  return text.replace(/^#.*/gm, '').trim().split(/\s+/).map(captionFor);
}
