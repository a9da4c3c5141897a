import { columnOf } from './areas.ts';

const TERM = String.raw`"((?:[^"]|"")*)"|(\$?)([A-Z]{1,3})(\$?)(\d+)`;
const CALL = new RegExp(
  String.raw`^\s*HYPERLINK\(((?:\s*(?:${TERM})\s*&)*\s*(?:${TERM}))\s*[,)]`,
  'i',
);

export interface Place {
  row: number;
  column: number;
}

/**
 * The target of a `HYPERLINK()` formula, which Excel does not store. It may join texts and cells of
 * its own row with `&`. A shared formula is `written` in one cell, and is moved to each other one.
 */
export function hyperlinkTarget(
  formula: string,
  written: Place,
  column: number,
  rowValues: readonly (string | undefined)[],
): string | undefined {
  const argument = CALL.exec(formula)?.[1];
  if (argument === undefined) return undefined;
  const terms = [...argument.matchAll(new RegExp(TERM, 'gi'))].map(
    ([, text, fixedColumn, letters = '', fixedRow, row]) => {
      if (text !== undefined) return text.replaceAll('""', '"');
      if (fixedRow || Number(row) !== written.row) return undefined;
      return rowValues[columnOf(letters) + (fixedColumn ? 0 : column - written.column)];
    },
  );
  return terms.includes(undefined) ? undefined : terms.join('');
}
