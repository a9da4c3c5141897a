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
  const { taxonomy } = draft.config;
  const termsWith = (tagEdits: Asset['tagEdits']): string[] =>
    tagsOf({ asset: { tagEdits }, version }).flatMap(({ term, label }) => {
      const scored = term === undefined ? undefined : taxonomy.get(term);
      const meanings = scored ? [scored] : taxonomy.find(label);
      return meanings.length === 1 ? meanings.map(({ path }) => path) : [];
    });
  const [had, has] = [termsWith(before), termsWith(after)];
  for (const term of new Set([...had, ...has]))
    if (had.includes(term) !== has.includes(term))
      draft.marks.push({ term, is: has.includes(term), arrival: version.arrival });
}
