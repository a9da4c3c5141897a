import type { FacetCounts } from '../../assets/search/count-facets.ts';
import { labelOfCheck } from '../assets/checks.ts';
import { formatOfType } from '../assets/value-words.ts';
import { inWords } from '../ui/format.ts';

export type Facet = FacetCounts['facets'][number];

export interface FacetRow {
  value: string;
  count: number;
  label: string;
  depth: number;
}

const SEPARATORS: Partial<Record<Facet['key'], string>> = { folder: '/', term: ' > ', type: '/' };

/** Folders, terms and types nest, so each stands under its parent, and shows only its own name. */
export function rowsOf({ key, values }: Facet): FacetRow[] {
  const separator = SEPARATORS[key];
  const listed = new Set(values.map(({ value }) => value));

  function parentOf(value: string): string {
    const parent = separator ? value.split(separator).slice(0, -1).join(separator) : '';
    return listed.has(parent) ? parent : '';
  }

  function labelOf(value: string): string {
    const name = parentOf(value) ? value.split(separator!).at(-1)! : value;
    if (key === 'failedCheck') return labelOfCheck(name);
    if (key === 'folder') return name.replace(/^\/(?=.)/, '');
    if (key === 'type' && name !== value) return formatOfType(value);
    return key === 'color' || key === 'type' ? inWords(name) : name;
  }

  function below(parent: string, depth: number): FacetRow[] {
    return values
      .filter(({ value }) => value !== '' && parentOf(value) === parent)
      .flatMap(({ value, count }) => [
        { value, count, depth, label: labelOf(value) },
        ...below(value, depth + 1),
      ]);
  }
  return below('', 0);
}
