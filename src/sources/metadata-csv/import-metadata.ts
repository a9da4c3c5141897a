import { checkedFields } from '../../assets/metadata/known-fields.ts';
import type { AssetView } from '../../assets/views/asset-schema.ts';
import { isErrorValue } from '../../platform/csv/error-values.ts';
import { CsvFault, readCsv, type CsvRow } from '../../platform/csv/read-csv.ts';
import { unescapeCell } from '../../platform/csv/write-csv.ts';
import { PermanentError } from '../../platform/errors.ts';
import { metadataSchema } from '../../platform/metadata-schema.ts';
import type { Metadata } from '../../platform/metadata.ts';
import { tablesOf } from '../../platform/office/workbook-tables.ts';
import { check } from '../../platform/validation.ts';
import { changesFor } from './changes.ts';
import { parseHeading, PATH_HEADING, ID_HEADING, type Column } from './columns.ts';

const EXPECTED = {
  columns: {
    path: [PATH_HEADING, `${PATH_HEADING}{{String}}`, 'path'],
    id: [ID_HEADING, `${ID_HEADING}{{String}}`],
  },
  required: [['path', 'id']],
} as const;

/** Either method can throw a `PermanentError` to reject one row. */
export interface Library {
  /** Finds the asset with that id, or if there is none, the one at the path. */
  find(path: string, id?: string): Promise<AssetView>;
  edit(asset: AssetView, set: Metadata): Promise<unknown>;
}

export type RowResult = { sheet?: string; line: number; path: string } & (
  | { outcome: 'changed' | 'unchanged'; id: string; set: Metadata; warnings: string[] }
  | { outcome: 'rejected'; error: string }
);

/**
 * Applies AEM's metadata CSV, each row whole or not at all. A bad header throws before any edit.
 */
export function importMetadata(
  text: AsyncIterable<string> | Iterable<string>,
  library: Library,
  { dryRun = false }: { dryRun?: boolean } = {},
): AsyncGenerator<RowResult> {
  return applyRows(readCsv<'path' | 'id'>(text, EXPECTED), library, dryRun);
}

/** Applies each sheet that has the table. Of several, one with a bad header is rejected alone. */
export async function* importWorkbook(
  file: string,
  library: Library,
  { dryRun = false, onNote }: { dryRun?: boolean; onNote: (note: string) => void },
): AsyncGenerator<RowResult> {
  for await (const { sheet, rows } of tablesOf<'path' | 'id'>(file, file, EXPECTED, { onNote })) {
    try {
      for await (const row of applyRows(rows, library, dryRun)) yield { sheet, ...row };
    } catch (error) {
      if (!(error instanceof PermanentError) || sheet === undefined) throw error;
      const [line, problem] =
        error instanceof CsvFault ? [error.line, `${error.problem}.`] : [1, error.message];
      yield { sheet, line, path: '', outcome: 'rejected', error: problem };
    }
  }
}

async function* applyRows(
  rows: AsyncIterable<CsvRow<'path' | 'id'>>,
  library: Library,
  dryRun: boolean,
): AsyncGenerator<RowResult> {
  let columns: Column[] | undefined;
  try {
    for await (const row of rows) {
      columns ??= [...row.others.keys()].map(unescapeCell).map(parseHeading);
      yield await applyRow(row, columns, library, dryRun);
    }
  } catch (error) {
    if (!(error instanceof CsvFault) || !columns) throw error;
    const problem = `${error.problem}. The rows from here on were not read.`;
    yield { line: error.line, path: '', outcome: 'rejected', error: problem };
  }
}

async function applyRow(
  { line, values, others, fault }: CsvRow<'path' | 'id'>,
  columns: Column[],
  library: Library,
  dryRun: boolean,
): Promise<RowResult> {
  const [path = '', id] = [values.path, values.id].map((cell = '') =>
    isErrorValue(cell) ? '' : unescapeCell(cell),
  );
  try {
    if (fault) throw new PermanentError(`${fault}.`);
    if (path === '' && !id)
      throw new PermanentError(`${PATH_HEADING} is empty. Say which asset it is.`);
    const asset = await library.find(path, id || undefined);
    const texts = [...others.values()].map(unescapeCell);
    const cells = columns.map((column, at): [Column, string] => [column, texts[at] ?? '']);
    const { set, warnings } = changesFor(asset, cells);
    check(metadataSchema, set);
    if (dryRun) checkedFields(set, [], 'UTC');
    const isChanged = Object.keys(set).length > 0;
    if (isChanged && !dryRun) await library.edit(asset, set);
    const outcome = isChanged ? 'changed' : 'unchanged';
    return { line, path, outcome, id: asset.id, set, warnings };
  } catch (error) {
    if (!(error instanceof PermanentError)) throw error;
    return { line, path, outcome: 'rejected', error: error.message };
  }
}
