import { isErrorValue } from '../../../platform/csv/error-values.ts';
import {
  CsvFault,
  readCsv,
  type CsvRow,
  type ExpectedColumns,
} from '../../../platform/csv/read-csv.ts';
import { COLUMNS, LEVEL_COLUMNS, type Column } from './columns.ts';
import { LineFault, type ReadOptions, type TaxonomyFormat, type TermEntry } from './format.ts';
import { readRecords, type TermRecord } from './records.ts';

export const TERM_COLUMNS: ExpectedColumns<Column> = {
  columns: COLUMNS,
  required: [['name', 'path', 'category', 'level 1']],
};

/** A table with a term in each row. */
export const csvFormat: TaxonomyFormat = {
  extensions: ['.csv', '.tsv', '.xlsx', '.xlsm'],
  read: (text, options) => readTable(readCsv([text], TERM_COLUMNS), options),
};

export async function readTable(
  rows: AsyncIterable<CsvRow<Column>>,
  { onNote }: ReadOptions,
): Promise<TermEntry[]> {
  const records: TermRecord[] = [];
  const linesWithErrors: number[] = [];
  try {
    for await (const row of rows) {
      if (row.fault) throw new LineFault(row.line, row.fault);
      const values = withoutErrors(row);
      const hasError = Object.keys(values).length < Object.keys(row.values).length;
      if (hasError) linesWithErrors.push(row.line);
      if (!hasError || Object.values(values).some(Boolean)) records.push({ ...row, values });
    }
  } catch (error) {
    throw error instanceof CsvFault ? new LineFault(error.line, error.problem) : error;
  }
  const [first] = linesWithErrors;
  if (first)
    onNote?.(
      `rows with an error such as #N/A, which counts as blank: ${linesWithErrors.length}. The first is line ${first}.`,
    );
  return readRecords(records);
}

function withoutErrors({ line, values }: CsvRow<Column>): TermRecord['values'] {
  // A blank above another level would repeat the row before, and so put the term in the wrong branch.
  const levels = LEVEL_COLUMNS.map((column) => values[column] ?? '');
  const lowest = levels.findLastIndex((level) => level !== '' && !isErrorValue(level));
  const unknown = levels.find((level, depth) => depth < lowest && isErrorValue(level));
  if (unknown)
    throw new LineFault(line, `a level above "${levels[lowest]}" is ${unknown}. Correct it`);
  return Object.fromEntries(Object.entries(values).filter(([, text = '']) => !isErrorValue(text)));
}
