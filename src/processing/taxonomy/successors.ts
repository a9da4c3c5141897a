import { LRUCache } from 'lru-cache';
import { LEVEL_SEPARATOR, wordsFor, type Taxonomy, type Term } from './taxonomy.ts';
import { foldWording } from './wording.ts';

/** A change of the rules asks for the same comparison for asset after asset. */
const known = new LRUCache<string, Map<string, string>>({ max: 8 });

/** For each term that has gone, the path of the one new term that can be said to have taken its place. */
export function successorsOf(before: Taxonomy, after: Taxonomy): Map<string, string> {
  const key = `${before.digest} ${after.digest}`;
  const successors = known.get(key) ?? compare(before, after);
  known.set(key, successors);
  return successors;
}

function compare(before: Taxonomy, after: Taxonomy): Map<string, string> {
  const successors = new Map<string, string>();
  for (const { path } of before.terms) {
    // Another letter case or spacing is the same term.
    const kept = after.get(path)?.path;
    if (kept !== undefined && kept !== path) successors.set(path, kept);
  }
  const gone = new Set(before.terms.filter(({ path }) => !after.get(path)));
  const added = new Set(after.terms.filter(({ path }) => !before.get(path)));

  /** Pairs each term that has gone with an added one, if they share a key and no other term has that. */
  function pairBy(keysOf: (term: Term, isGone: boolean) => string[]): number {
    const holders = new Map<string, { gone: Term[]; added: Term[] }>();
    for (const [side, terms] of [
      ['gone', gone],
      ['added', added],
    ] as const)
      for (const term of terms)
        for (const key of new Set(keysOf(term, side === 'gone'))) {
          if (!holders.has(key)) holders.set(key, { gone: [], added: [] });
          holders.get(key)?.[side].push(term);
        }
    const count = successors.size;
    for (const {
      gone: [from, ...rest],
      added: [to, ...more],
    } of holders.values()) {
      if (!from || !to || rest.length + more.length > 0 || !gone.has(from) || !added.has(to))
        continue;
      successors.set(from.path, to.path);
      gone.delete(from);
      added.delete(to);
    }
    return successors.size - count;
  }

  const parentOf = ({ levels }: Term, isGone: boolean): string => {
    const parent = levels.slice(0, -1).join(LEVEL_SEPARATOR);
    return (isGone && successors.get(parent)) || parent;
  };
  // A term is moved if it keeps a name or a synonym, and renamed if it is the only change below its parent.
  while (
    pairBy((term, isGone) => [`${parentOf(term, isGone)}\n${foldWording(term.name)}`]) ||
    pairBy((term) => wordsFor(term).map(foldWording)) ||
    pairBy((term, isGone) => [parentOf(term, isGone)])
  );
  return successors;
}
