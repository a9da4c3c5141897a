import { PermanentError } from '../../platform/errors.ts';
import { isWithin, type Taxonomy, type Term } from './taxonomy.ts';

/** The terms that `mapping.oneOf` names. A picture gets at most one term below each. */
export function headingsIn(taxonomy: Taxonomy, oneOf: readonly string[]): Term[] {
  return oneOf.map((name, index) => {
    const found = taxonomy.get(name) ? [taxonomy.get(name)!] : taxonomy.find(name);
    if (found[0] && found.length === 1) return found[0];
    const problem = found[0]
      ? `"${name}" could be ${found.map(({ path }) => path).join(' or ')}. Give the full path`
      : `the taxonomy has no term "${name}"`;
    throw new PermanentError(`mapping.oneOf.${index}: ${problem}.`);
  });
}

/** The nearest heading above a term, if there is one. */
export function questionOf(term: Term, headings: Term[]): Term | undefined {
  return headings
    .filter((heading) => heading !== term && isWithin(term, heading))
    .sort((one, other) => other.levels.length - one.levels.length)[0];
}

/** For each heading, the terms to choose from. Those are the ones with no term below them. */
export function questionsIn(taxonomy: Taxonomy, oneOf: readonly string[]): Term[][] {
  const headings = headingsIn(taxonomy, oneOf);
  return headings.map((heading) => {
    const below = taxonomy.terms.filter((term) => isWithin(term, heading));
    const parents = new Set(below.map(({ levels }) => levels.slice(0, -1).join('\n')));
    return below.filter(
      (term) => questionOf(term, headings) === heading && !parents.has(term.levels.join('\n')),
    );
  });
}
