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
