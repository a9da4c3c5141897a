import { fold } from './words.ts';

export interface Facet {
  facet: 'folder' | 'term' | 'type' | 'unmapped';
  value: string;
}

/** Longer values are cut alike when stored and when asked for, to fit an index entry. */
const LONGEST_VALUE = 600;

export function termFacet(term: string): Facet {
  const levels = term.split('>').map((level) => fold(level.trim()));
  return { facet: 'term', value: bounded(levels.join(' > ')) };
}

export function unmappedFacet(tag: string): Facet {
  return { facet: 'unmapped', value: bounded(tag.normalize().toLowerCase()) };
}

function bounded(value: string): string {
  return [...value].slice(-LONGEST_VALUE).join('');
}

/** A term is found by each of its ancestors too, whether by name or by full path. */
export function termFacets(term: string): Facet[] {
  const levels = term.split(' > ');
  return levels.flatMap((name, depth) => [
    termFacet(name),
    termFacet(levels.slice(0, depth + 1).join('>')),
  ]);
}

/** Every folder that a path lies in, at any depth, but for the root. */
export function folderFacets(path: string): Facet[] {
  const levels = path.split('/').slice(1, -1);
  return levels.map((_, depth) => ({
    facet: 'folder',
    value: `/${levels.slice(0, depth + 1).join('/')}`,
  }));
}

/** `image/jpeg` is found as that, and as `image`. */
export function typeFacets(type: string): Facet[] {
  return [type, type.replace(/\/.*/, '')].map((value) => ({ facet: 'type', value }));
}
