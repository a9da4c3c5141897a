import { hash } from 'node:crypto';
import { fieldValue, textsOf, type Metadata } from '../../platform/metadata.ts';
import { fold } from './words.ts';
import type { Quality } from '../checks/checks.ts';

export const FACET_KEYS = [
  'folder',
  'term',
  'type',
  'color',
  'year',
  'failedCheck',
  'meta',
] as const;

export interface Facet {
  key: (typeof FACET_KEYS)[number] | 'uploader' | 'status' | 'waits for';
  /** The metadata field's name, when `key` is `meta`. */
  field?: string;
  value: string;
}

/** The fields that an asset is searched by, from either its newest version or its snapshot. */
export interface SearchableFields {
  path: string | null;
  type: string | null;
  terms: string[];
  metadata: Metadata;
  createdAt: string;
  /** Only those who see the whole asset can search by these. */
  failedChecks?: { name: string }[];
  quality?: Quality;
}

/** A longer value is prose, which nobody filters by. */
export const LONGEST_META_VALUE = 100;

/**
 * A facet is indexed as an extra word that no user can type. Filters and text search then need one
 * look-up in one index, and any metadata field can be a filter without reindexing.
 */
export function facetToken({ key, field = '', value }: Facet): string {
  // Folders and names decide who sees what, so those must match exactly.
  const exact = key === 'folder' || key === 'uploader';
  const levels = exact ? value : value.split('>').map((level) => fold(level.trim()));
  return `§${hash('sha256', JSON.stringify([key, field.toLowerCase(), levels])).slice(0, 20)}`;
}

/** Every asset has this token, so that a search can consist of words to exclude. */
export const EVERY_ASSET = '§';

function eachLevel(levels: string[], separator: string): string[] {
  return levels.map((_, depth) => levels.slice(0, depth + 1).join(separator));
}

/**
 * A folder or a term also yields a facet for each ancestor. `fields` limits the metadata facets.
 */
export function facetsOf(
  { path, type, terms, metadata, createdAt, failedChecks = [] }: SearchableFields,
  fields = Object.keys(metadata),
): Facet[] {
  const of = (key: Facet['key'], values: string[]): Facet[] =>
    [...new Set(values)].map((value) => ({ key, value }));
  const year =
    /^\d{4}/.exec(textsOf(fieldValue(metadata, 'takenAt'))[0] ?? '')?.[0] ?? createdAt.slice(0, 4);
  return [
    ...of(
      'folder',
      eachLevel(path?.split('/').slice(1, -1) ?? [], '/').map((folder) => `/${folder}`),
    ),
    ...of(
      'term',
      terms.flatMap((term) => eachLevel(term.split(' > '), ' > ')),
    ),
    ...of('type', type ? [type.replace(/\/.*/, ''), type] : []),
    ...of('color', textsOf(fieldValue(metadata, 'colors'))),
    ...of('year', [year]),
    ...of(
      'failedCheck',
      failedChecks.map(({ name }) => name),
    ),
    ...fields.flatMap((field) =>
      of(
        'meta',
        textsOf(fieldValue(metadata, field)).filter(({ length }) => length <= LONGEST_META_VALUE),
      ).map((facet) => ({ ...facet, field })),
    ),
  ];
}

/** For the assets whose current stage belongs to a group. Null stands for any approver. */
export function waitsFor(group: string | null): Facet {
  return { key: 'waits for', value: group ?? '' };
}

/** For the assets that fail some check, whichever it is. */
export const ANY_FAILED_CHECK: Facet = { key: 'failedCheck', value: '' };
