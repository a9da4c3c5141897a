import { successorsOf } from '../../processing/taxonomy/successors.ts';
import {
  isWithin,
  wordsFor,
  type Taxonomy,
  type Term,
} from '../../processing/taxonomy/taxonomy.ts';
import type { Asset, Version } from '../../storage/catalog/tables.ts';
import { tagsOf } from '../metadata/layers.ts';
import type { Draft } from './draft.ts';

/** A term that a correction adds makes the picture an example of it, and one that it removes a counter-example. */
export function learnFromCorrections(
  draft: Draft,
  version: Version,
  before: Asset['tagEdits'],
  after: Asset['tagEdits'],
): void {
  if (before === after) return;
  const { taxonomy, mapping } = draft.config;
  const termsWith = (tagEdits: Asset['tagEdits'], least: number): Term[] =>
    tagsOf({ asset: { tagEdits }, version }).flatMap(({ term, label, confidence }) => {
      const scored = term === undefined ? undefined : taxonomy.get(term);
      const meanings = scored ? [scored] : taxonomy.find(label);
      return meanings.length === 1 && confidence >= least ? meanings : [];
    });
  const mark = ({ path }: Term, is: boolean): unknown =>
    draft.marks.push({ term: path, is, arrival: version.arrival });

  const [had, has] = [termsWith(before, mapping.threshold), termsWith(after, mapping.threshold)];
  for (const term of new Set(has)) if (!had.includes(term)) mark(term, true);
  // Whoever replaces People with Child does not say that the picture shows no people.
  const left = termsWith(after, 0);
  for (const term of new Set(termsWith(before, 0)))
    if (!left.includes(term) && !has.some((it) => isWithin(it, term))) mark(term, false);
}

/**
 * Has people's corrections follow the terms that they named in one of these taxonomies. A term that no longer answers to
 * its name may be another thing, so they do not follow that.
 */
export function followTerms({ asset, config: { taxonomy } }: Draft, earlier: Taxonomy[]): void {
  function successorOf(label: string): Term | undefined {
    for (const before of earlier) {
      const [term, another] = before.find(label);
      const path = term && !another && successorsOf(before, taxonomy).get(term.path);
      const successor = path ? taxonomy.get(path) : undefined;
      if (term && successor && wordsFor(successor).includes(term.name)) return successor;
    }
    return undefined;
  }
  if (!asset.tagEdits) return;
  const { added, removed } = asset.tagEdits;
  const isLost = (label: string): boolean => taxonomy.find(label).length === 0;
  const wasName = (label: string): boolean =>
    earlier.some((before) => before.find(label).some(({ name }) => name === label));
  asset.tagEdits = {
    added: [...new Set(added.map((label) => (isLost(label) && successorOf(label)?.path) || label))],
    // The model's tag gets the new name, and other stored tags keep the old one.
    removed: [
      ...new Set(
        removed.flatMap((label) => [label, (wasName(label) && successorOf(label)?.name) || label]),
      ),
    ],
  };
}
