import { hash } from 'node:crypto';
import { sql, type RawBuilder } from 'kysely';
import { fieldValue, textsOf, type Metadata } from '../../platform/metadata.ts';
import { isoDateOf, numberIn } from '../../platform/ranges.ts';
import { withoutCoordinates } from '../../processing/media/embedded/fields.ts';
import type { SearchIndex, Tx } from '../../storage/catalog/catalog.ts';
import type { SearchableFields } from './facets.ts';
import { foldLetters } from './words.ts';
import { MEASURES, type Measure } from '../checks/config.ts';

export const SORT_KEYS = ['name', 'takenAt', 'bytes', 'rating', ...MEASURES] as const;

/** Numbers are padded, so that photo 9 comes before photo 10. */
export function sortableName(name: string): string {
  return foldLetters(name)
    .replace(/\d+/g, (digits) => digits.padStart(12, '0'))
    .replace(/(?<=^.{200}).+/su, '');
}

/** A hash, since SQLite would read a field's own name as a path into the JSON. */
function labelOf(field: string): string {
  return `n${hash('sha256', field.toLowerCase()).slice(0, 10)}`;
}

/** The order of a few assets would tell a viewer where they were taken, so coordinates are left out. */
export function numbersIn(
  { width, height }: Record<'width' | 'height', number | null>,
  metadata: Metadata,
): Record<string, number> {
  const numbers = Object.entries(withoutCoordinates({ width, height, ...metadata })).flatMap(
    ([field, value]) => {
      const number = numberIn(value);
      return number === undefined ? [] : [[labelOf(field), number] as const];
    },
  );
  return Object.fromEntries(numbers);
}

/** For a query that is joined to `sortKeys`: a field's number, or `none` for an asset that has none. */
export function numberInSql(field: string, none: number): RawBuilder<number> {
  return sql`coalesce(cast(sort_keys.numbers ->> ${labelOf(field)} as double precision), ${none})`;
}

/** An asset with no date sorts by when it was uploaded, and one with no rating as 0. */
export async function writeSortKeys(
  { db }: Tx,
  searchIndex: SearchIndex,
  seq: number,
  { metadata, createdAt, quality = {} }: SearchableFields,
  file: { name: string } & Record<'bytes' | 'width' | 'height', number | null>,
): Promise<void> {
  const textOf = (field: string): string => textsOf(fieldValue(metadata, field))[0] ?? '';
  // In thousandths. What was not measured comes after the best.
  const keyOf = (measure: Measure, none = 1.001): number =>
    Math.round(1000 * (quality[measure] ?? none));
  const keys = {
    name: sortableName(file.name),
    takenAt: isoDateOf(textOf('takenAt')) ?? createdAt,
    bytes: file.bytes ?? 0,
    rating: Math.round(Math.max(-1, Math.min(5, Number(textOf('rating')) || 0))),
    sharpness: keyOf('sharpness'),
    whiteBackground: keyOf('whiteBackground'),
    watermark: keyOf('watermark', -0.001),
    matchesTitle: keyOf('matchesTitle'),
    numbers: numbersIn(file, metadata),
  };
  await db
    .insertInto('sortKeys')
    .values({ searchIndex, seq, ...keys })
    .onConflict((conflict) =>
      conflict
        .columns(['seq', 'searchIndex'])
        .doUpdateSet(keys)
        .where((eb) =>
          eb.or(
            ([...SORT_KEYS, 'numbers'] as const).map((key) =>
              eb(`sortKeys.${key}`, '!=', sql.ref<string>(`excluded.${key}`)),
            ),
          ),
        ),
    )
    .execute();
}
