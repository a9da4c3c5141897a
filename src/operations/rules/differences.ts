import type { Change } from '../../assets/approval/changes.ts';
import type { Json, Metadata } from '../../platform/metadata.ts';
import { LEVEL_SEPARATOR, type TermDefinition } from '../../processing/taxonomy/taxonomy.ts';
import type { WrittenRules } from './rule-sets.ts';

/** Each key whose value differs, as it is written. Null stands for a key that is absent, and so at its default. */
export function differencesBetween(before: WrittenRules, after: WrittenRules): Change[] {
  return [
    ...differences(before.sections, after.sections, []),
    ...(before.terms && after.terms
      ? differences(wordsByTerm(before.terms), wordsByTerm(after.terms), ['taxonomy'])
      : differences(sizeOf(before), sizeOf(after), ['taxonomy'])),
  ];
}

function sizeOf({ terms }: WrittenRules): string {
  return terms ? `${terms.length} terms` : 'the starter taxonomy';
}

function wordsByTerm(terms: TermDefinition[]): Metadata {
  return Object.fromEntries(
    terms.map(({ levels, synonyms }) => [
      levels.join(LEVEL_SEPARATOR),
      [levels.at(-1), ...synonyms].join(', '),
    ]),
  );
}

function differences(from: Json, to: Json, keys: string[]): Change[] {
  if (JSON.stringify(from) === JSON.stringify(to)) return [];
  // The order of a list matters, so a list is shown whole.
  if (!isMap(from) || !isMap(to)) return [{ field: keys.join('.'), from, to }];
  return Object.keys({ ...from, ...to }).flatMap((key) =>
    differences(own(from, key), own(to, key), [...keys, key]),
  );
}

function own(map: Metadata, key: string): Json {
  return Object.hasOwn(map, key) ? (map[key] ?? null) : null;
}

function isMap(value: Json): value is Metadata {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
