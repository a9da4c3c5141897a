import { createHash } from 'node:crypto';
import { foldAccents, foldWording, sameButForPlural, singularsOf } from './wording.ts';

export const LEVEL_SEPARATOR = ' > ';

export interface TermDefinition {
  /** The names from the top of the hierarchy down to the term's own. */
  levels: readonly string[];
  synonyms: readonly string[];
}

export interface Term extends TermDefinition {
  /** Identifies the term: `Boats > Kayak`. */
  path: string;
  name: string;
}

/** The levels of `A > B`, or of `A|B` as Lightroom writes it. */
export function levelsOf(path: string): string[] {
  const levels = path.split(/[>|]/).map((level) => level.trim());
  return levels.filter((level) => level !== '');
}

/** Whether `term` is `branch` or lies anywhere below it. */
export function isWithin(term: Term, branch: Term): boolean {
  return term.path === branch.path || term.path.startsWith(branch.path + LEVEL_SEPARATOR);
}

/** Equal for paths that differ only in case or spacing, which count as one term. */
export function pathKey(levels: readonly string[]): string {
  return levels.map(foldWording).join(LEVEL_SEPARATOR);
}

/** A hierarchical vocabulary. A parent that is not defined itself is implied by its children. */
export class Taxonomy {
  /** Parents come before their children. */
  readonly terms: readonly Term[];
  /** Equal for taxonomies that have the same terms and synonyms. */
  readonly digest: string;
  readonly #byPath = new Map<string, Term>();
  readonly #bySingular = new Map<string, Set<Term>>();

  constructor(definitions: readonly TermDefinition[]) {
    for (const { levels, synonyms } of definitions) {
      const term = this.#add(levels);
      term.synonyms = [...new Set([...term.synonyms, ...synonyms])];
    }
    this.terms = [...this.#byPath.values()];
    this.digest = createHash('sha256').update(JSON.stringify(this.terms)).digest('base64url');
    for (const term of this.terms) {
      for (const key of wordsFor(term).map(foldAccents).flatMap(singularsOf)) {
        this.#bySingular.set(key, (this.#bySingular.get(key) ?? new Set<Term>()).add(term));
      }
    }
  }

  /** The term with this full path. */
  get(path: string): Term | undefined {
    return this.#byPath.get(pathKey(path.split(LEVEL_SEPARATOR)));
  }

  /**
   * Every term that the text could mean: by name, synonym, path or the end of a path, ignoring
   * case, accents and simple plurals.
   */
  find(text: string): Term[] {
    const named = this.#named(text);
    if (named.length > 0) return named;

    const levels = levelsOf(text);
    const exact = this.#byPath.get(pathKey(levels));
    if (exact) return [exact];

    const [first = '', ...rest] = levels;
    let found = this.#named(first);
    for (const level of rest) {
      const parents = new Set(found.map((term) => term.path));
      found = this.#named(level).filter((term) => parents.has(parentPath(term)));
    }
    return found;
  }

  #named(text: string): Term[] {
    const keys = singularsOf(foldAccents(text));
    const candidates = new Set(keys.flatMap((key) => [...(this.#bySingular.get(key) ?? [])]));
    const matching = (fold: (text: string) => string): Term[] =>
      [...candidates].filter((term) =>
        wordsFor(term).some((word) => sameButForPlural(fold(word), fold(text))),
      );
    // Accents matter when they are the only difference between two terms (Rose, Rosé).
    const withAccents = matching(foldWording);
    return withAccents.length > 0 ? withAccents : matching(foldAccents);
  }

  #add(names: readonly string[]): Term {
    const known = this.#byPath.get(pathKey(names));
    if (known) return known;
    const name = (names.at(-1) ?? '').normalize('NFC');
    const above = names.length > 1 ? this.#add(names.slice(0, -1)).levels : [];
    const levels = [...above, name];
    const term = { path: levels.join(LEVEL_SEPARATOR), name, levels, synonyms: [] };
    this.#byPath.set(pathKey(levels), term);
    return term;
  }
}

/** A term's name, then its synonyms. */
export function wordsFor(term: Term): string[] {
  return [term.name, ...term.synonyms];
}

function parentPath(term: Term): string {
  return term.levels.slice(0, -1).join(LEVEL_SEPARATOR);
}
