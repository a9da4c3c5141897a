import { sql } from 'kysely';
import { fieldValue, textsOf } from '../../platform/metadata.ts';
import { isoDateOf } from '../../platform/ranges.ts';
import type { SearchIndex, Tx } from '../../storage/catalog/catalog.ts';
import type { SearchableFields } from './facets.ts';
import { foldLetters } from './words.ts';
import { MEASURES, type Measure } from '../checks/config.ts';

export const SORT_KEYS = ['name', 'takenAt', 'bytes', 'rating', ...MEASURES] as const;

/** An asset with no date sorts by when it was uploaded, and one with no rating as 0. */
export async function writeSortKeys(
  { db }: Tx,
  searchIndex: SearchIndex,
  seq: number,
  { metadata, createdAt, quality = {} }: SearchableFields,
  file: { name: string; bytes: number | null },
): Promise<void> {
  const textOf = (field: string): string => textsOf(fieldValue(metadata, field))[0] ?? '';
  // In thousandths. What was not measured comes after the best.
  const keyOf = (measure: Measure, none = 1.001): number =>
    Math.round(1000 * (quality[measure] ?? none));
  const keys = {
    // Numbers are padded, so that photo 9 comes before photo 10.
    name: foldLetters(file.name)
      .replace(/\d+/g, (digits) => digits.padStart(12, '0'))
      .replace(/(?<=^.{200}).+/su, ''),
    takenAt: isoDateOf(textOf('takenAt')) ?? createdAt,
    bytes: file.bytes ?? 0,
    rating: Math.round(Math.max(-1, Math.min(5, Number(textOf('rating')) || 0))),
    sharpness: keyOf('sharpness'),
    whiteBackground: keyOf('whiteBackground'),
    watermark: keyOf('watermark', -0.001),
    matchesTitle: keyOf('matchesTitle'),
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
            SORT_KEYS.map((key) => eb(`sortKeys.${key}`, '!=', sql.ref<string>(`excluded.${key}`))),
          ),
        ),
    )
    .execute();
}
