import { parse } from 'csv-parse/sync';
import { filledCount, parserOptions, trimmed } from './rows.ts';

const SEPARATORS = [',', ';', '\t', '|'];

/**
 * The separator for a file with one column. Text never contains NUL, so such a file may have
 * unquoted commas in its values.
 */
const NO_SEPARATOR = '\0';

/** How many non-blank rows are searched for the header. */
export const ROWS_SEARCHED = 50;

export interface ExpectedColumns<Column extends string> {
  /**
   * The accepted headings for each column, in order of preference. Case, spacing and punctuation
   * are ignored, and a pattern is matched against the result of `headingKey`.
   */
  columns: Record<Column, readonly (string | RegExp)[]>;
  /** The header has at least one column from each of these groups. */
  required: readonly (readonly NoInfer<Column>[])[];
}

export interface Header<Column extends string> {
  separator: string;
  /** How many rows are above the header, including blank ones. */
  rowsAbove: number;
  headings: string[];
  positions: Map<Column, number>;
}

/** Normalises a heading, so that `Parent ID`, `parent_id` and `parentId` are equal. */
export function headingKey(heading: string): string {
  const folded = heading.normalize('NFKC').toLowerCase();
  return folded.replace(/[^\p{L}\p{M}\p{N}]/gu, '') || folded.trim();
}

/** Where each expected column is among these headings. */
export function locateColumns<Column extends string>(
  headings: readonly string[],
  columns: ExpectedColumns<Column>['columns'],
): Map<Column, number> {
  const keys = headings.map(headingKey);
  const positionOf = (name: string | RegExp): number => {
    if (typeof name !== 'string') return keys.findIndex((key) => name.test(key));
    return headings.includes(name) ? headings.indexOf(name) : keys.indexOf(headingKey(name));
  };
  const positions = new Map<Column, number>();
  for (const column of Object.keys(columns) as Column[]) {
    const position = columns[column].map(positionOf).find((found) => found >= 0);
    if (position !== undefined) positions.set(column, position);
  }
  return positions;
}

/**
 * Finds the header near the start of a file, by choosing the separator and the row that match the
 * most expected columns.
 */
export function findHeader<Column extends string>(
  start: string,
  expected: ExpectedColumns<Column>,
): Header<Column> | undefined {
  const candidates = SEPARATORS.flatMap((separator) =>
    firstRows(start, separator).map(({ cells, rowsAbove }) => ({
      separator: cells.length > 1 ? separator : NO_SEPARATOR,
      rowsAbove,
      headings: cells,
      positions: locateColumns(cells, expected.columns),
    })),
  );
  return bestHeader(candidates, expected);
}

export function bestHeader<Column extends string>(
  candidates: Header<Column>[],
  { required }: ExpectedColumns<Column>,
): Header<Column> | undefined {
  const [best] = candidates
    .filter(({ positions }) => required.every((group) => group.some((one) => positions.has(one))))
    .sort(
      (one, other) =>
        other.positions.size - one.positions.size ||
        Number(couldBeTitle(one)) - Number(couldBeTitle(other)) ||
        one.rowsAbove - other.rowsAbove ||
        other.headings.length - one.headings.length,
    );
  return best;
}

function couldBeTitle(header: Header<string>): boolean {
  return filledCount(header.headings) < 2 || couldBeLabel(header);
}

/** `Key:` stands before the meanings of a sheet's colours, unless other headings end in a colon too. */
export function couldBeLabel({ headings }: Header<string>): boolean {
  return /^key:$/i.test(headings.filter((heading) => heading.endsWith(':')).join());
}

function firstRows(start: string, separator: string): { cells: string[]; rowsAbove: number }[] {
  const rows: string[][] = [];
  try {
    parse(start, { ...parserOptions(separator), on_record: (cells) => void rows.push(cells) });
  } catch {
    // A wrong separator, or the end of this truncated sample, can break the quoting. The rows
    // parsed before the error are still usable.
  }
  return rows
    .map((cells, rowsAbove) => ({ cells: cells.map(trimmed), rowsAbove }))
    .filter(({ cells }) => filledCount(cells) > 0)
    .slice(0, ROWS_SEARCHED);
}
