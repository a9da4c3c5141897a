import { isDeepStrictEqual } from 'node:util';
import {
  fieldOf,
  keywordPathOf,
  knownField,
  propertyOf,
  TAGS_PROPERTY,
  tagIdOf,
} from '../../assets/metadata/aem-properties.ts';
import { isReleaseField } from '../../assets/release/release-fields.ts';
import type { AssetView } from '../../assets/views/asset-schema.ts';
import { isErrorValue } from '../../platform/csv/error-values.ts';
import { PermanentError } from '../../platform/errors.ts';
import { textsOf, type Json, type Metadata } from '../../platform/metadata.ts';
import { badValue, formatCell, parseCell } from './cells.ts';
import { isMoment, TEXT, widen, CLEAR, type Column, type Shape } from './columns.ts';
import { valuesOf } from './values.ts';

const TEXTS: Shape = { type: 'String', multi: true };

/**
 * Imports ignore this field. Every run updates it, so an edit would only fix it at a stale time.
 */
const PROCESSED_AT = 'processedAt';

export interface Changes {
  set: Metadata;
  /** The changes that the row asks for but an import cannot make. */
  warnings: string[];
}

/** The edit that makes an asset agree with a row. Throws a `PermanentError` for a bad cell. */
export function changesFor(asset: AssetView, cells: [Column, string][]): Changes {
  const values = valuesOf(asset);
  const set = new Map<string, { field: string; value: Json }>();
  const warnings: string[] = [];
  let tags: string[] | undefined;

  for (const [column, cell] of cells) {
    const field = fieldOf(column.property);
    const key = (field === undefined ? column.property : propertyOf(field)).toLowerCase();
    const current = values.get(key);
    if (cell === '' || field === PROCESSED_AT) continue;

    if (isErrorValue(cell)) {
      const problem = `${column.property} is ${cell}, a spreadsheet's error`;
      if (isReleaseField(field ?? ''))
        throw new PermanentError(`${problem}. Write a date, or empty the cell.`);
      warnings.push(`${problem}, so it stays as it is.`);
    } else if (key === TAGS_PROPERTY) {
      tags = cell.toLowerCase() === CLEAR ? [] : textsOf(parseCell(cell, TEXTS));
    } else if (field === undefined) {
      if (cell === formatCell(current, TEXT)) continue;
      warnings.push(`${column.property} stays "${formatCell(current, TEXT)}": no import sets it.`);
    } else {
      const value = withColumnInError(column, () => newValue(cell, column, field, current));
      if (value === undefined) continue;
      if (set.has(key) && !isDeepStrictEqual(set.get(key)?.value, value)) {
        throw new PermanentError(`Two columns give ${field} different values. Empty one.`);
      }
      set.set(key, { field, value });
    }
  }

  if (tags) {
    const paths = set.get('keywordpaths')?.value ?? values.get('keywordpaths');
    const { added, kept } = compareTags(tags, asset.terms, textsOf(paths));
    const value = [...textsOf(paths), ...added];
    if (added.length > 0) set.set('keywordpaths', { field: 'keywordPaths', value });
    if (kept.length > 0)
      warnings.push(`${TAGS_PROPERTY} only adds, so it keeps ${kept.join(', ')}.`);
  }
  const edits = [...set.values()].map(({ field, value }) => [field, value] as const);
  return { set: Object.fromEntries(edits), warnings };
}

function withColumnInError<Result>({ property }: Column, read: () => Result): Result {
  try {
    return read();
  } catch (cause) {
    if (!(cause instanceof PermanentError)) throw cause;
    throw new PermanentError(`${property}: ${cause.message}`, { cause });
  }
}

/** Returns undefined if the cell matches the field's current value. */
function newValue(cell: string, column: Column, field: string, current?: Json): Json | undefined {
  if (cell.toLowerCase() === CLEAR && current !== cell)
    return current === undefined ? undefined : null;
  const shape = column.shape ?? impliedShape(field, current);
  // Compare as text first, so that values which look the same in a cell, such as 7 and "7", are
  // left alone.
  const exported = formatCell(current, shape);
  if (withPlainLineEnds(cell) === withPlainLineEnds(exported)) return undefined;

  const mustBeDate = knownField(field)?.holds === 'date' && shape.type === 'String';
  const value = parseCell(cell, mustBeDate ? { ...shape, type: 'Date' } : shape);
  if (formatCell(value, shape) === exported || (value === null && exported === ''))
    return undefined;
  if (isMoment(value) && isMoment(current) && Date.parse(value) === Date.parse(current)) {
    return undefined;
  }
  if (shape.type === 'String' && isReformattedNumber(cell, exported)) {
    const cause = `looks like a spreadsheet's rewriting of "${exported}"`;
    throw badValue(cell, `${cause}. Open the column as text, or use millrace edit`);
  }
  return value;
}

/** For a heading without a type: what the field is known to hold, or holds now. */
function impliedShape(field: string, current: Json | undefined): Shape {
  const holds = knownField(field)?.holds;
  if (holds === 'list') return TEXTS;
  if (holds === 'number') return { type: 'Double', multi: false };
  const shape = widen(undefined, propertyOf(field), current ?? null) ?? TEXT;
  return shape.type === 'Long' ? { ...shape, type: 'Double' } : shape;
}

function withPlainLineEnds(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** Opening and saving a file turns 007 into 7, 1.10 into 1.1, and a barcode into 4.00638E+12. */
function isReformattedNumber(cell: string, exported: string): boolean {
  if (!/^[+-]?\d+(\.\d+)?$/.test(exported)) return false;
  const number = Number(exported);
  const written = cell.replace(',', '.');
  const decimals = /^-?\d(?:\.(\d{1,20}))?E\+\d+$/.exec(written);
  if (decimals) return Number(written) === Number(number.toExponential(decimals[1]?.length ?? 0));
  return written === String(Number(number.toPrecision(15)));
}

/** Terms come from the taxonomy, so a new tag becomes a hierarchical keyword for it to match. */
function compareTags(
  tags: string[],
  terms: string[],
  keywordPaths: string[],
): { added: string[]; kept: string[] } {
  const wanted = new Map(tags.map(keywordPathOf).map((path) => [tagIdOf(path), path]));
  const idOf = (term: string): string => tagIdOf(keywordPathOf(tagIdOf(term)));
  const present = new Set(['', ...terms, ...keywordPaths].map(idOf));
  return {
    added: [...wanted].filter(([id]) => !present.has(id)).map(([, path]) => path),
    kept: terms.filter((term) => !wanted.has(idOf(term))).map(tagIdOf),
  };
}
