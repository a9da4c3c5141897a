import {
  bestHeader,
  couldBeLabel,
  headingKey,
  locateColumns,
  ROWS_SEARCHED,
  type ExpectedColumns,
  type Header,
} from '../csv/header.ts';
import {
  checkHeadings,
  noHeader,
  repeatsHeader,
  rowReader,
  widthOf,
  type CsvRow,
} from '../csv/read-csv.ts';
import { filledCount } from '../csv/rows.ts';
import { PermanentError } from '../errors.ts';
import type { SheetRow } from './sheet-rows.ts';
import { openWorkbook, type Sheet } from './workbook.ts';

export interface Table<Column extends string> {
  /** Set if the workbook has several tables, so that messages can say which one they mean. */
  sheet?: string;
  /** Throws `CsvFault`. */
  rows: AsyncIterable<CsvRow<Column>>;
}

interface Options {
  /** The only sheet to read. */
  sheet?: string;
  /** Is told which sheets are read and which are passed over, unless there is only one. */
  onNote: (note: string) => void;
}

interface Surveyed<Column extends string> {
  sheet: Sheet;
  /** The first rows that are not blank. */
  start: SheetRow[];
  header: Header<Column> | undefined;
}

type Headed<Column extends string> = Surveyed<Column> & { header: Header<Column> };

/**
 * Gives a workbook's first table with the expected columns, and each later one that is headed like
 * it. Read each table before asking for the next. Error messages start with `name`.
 */
export async function* tablesOf<Column extends string>(
  file: string,
  name: string,
  expected: ExpectedColumns<Column>,
  { sheet: chosen, onNote }: Options,
): AsyncGenerator<Table<Column>> {
  const workbook = await openWorkbook(file, name);
  try {
    const sheets = chosen === undefined ? workbook.sheets : [named(workbook.sheets, chosen, name)];
    const visible: Surveyed<Column>[] = [];
    for (const sheet of sheets) {
      if (!sheet.isHidden || chosen !== undefined) visible.push(await survey(sheet, expected));
    }
    const tables = tablesAmong(visible, expected);
    if (tables.length === 0) throw new PermanentError(`${name}: ${noHeader(expected)}.`);

    const isSeveral = tables.length > 1;
    if (isSeveral) onNote(`${name}: the sheets ${namesOf(tables.map((it) => it.sheet))} are read.`);
    for (const sheet of sheets.filter((each) => !tables.some((it) => it.sheet === each))) {
      if (visible.find((it) => it.sheet === sheet)?.start.length === 0) continue;
      const cause = sheet.isHidden
        ? 'it is hidden'
        : `it is not a table like "${tables[0]?.sheet.name}"`;
      onNote(`${name}: the sheet "${sheet.name}" is passed over, since ${cause}.`);
    }
    for (const table of tables)
      yield { sheet: isSeveral ? table.sheet.name : undefined, rows: rowsOf(table) };
  } finally {
    workbook.close();
  }
}

function namesOf(sheets: Sheet[]): string {
  return sheets.map(({ name }) => `"${name}"`).join(', ');
}

/** Excel does not tell sheets apart by case. */
function named(sheets: Sheet[], wanted: string, workbook: string): Sheet {
  const sheet = sheets.find(
    ({ name }) => name.trim().toLowerCase() === wanted.trim().toLowerCase(),
  );
  if (sheet) return sheet;
  throw new PermanentError(`${workbook} has no sheet "${wanted}". Choose from ${namesOf(sheets)}.`);
}

async function survey<Column extends string>(
  sheet: Sheet,
  expected: ExpectedColumns<Column>,
): Promise<Surveyed<Column>> {
  const start: SheetRow[] = [];
  for await (const row of sheet.rows()) if (start.push(row) === ROWS_SEARCHED) break;
  const headerOf = (line: number, headings: string[]): Header<Column> => ({
    separator: '',
    rowsAbove: line - 1,
    headings,
    positions: locateColumns(headings, expected.columns),
  });
  let header = bestHeader(
    start.map(({ line, cells }) => headerOf(line, cells)),
    expected,
  );
  // Where a heading is merged with the cells below it, their rows belong to the header too.
  for (const { line, cells, merges } of start) {
    if (!header || line <= header.rowsAbove + 1) continue;
    const { headings, positions, rowsAbove } = header;
    const taken = [...positions.values()];
    if (!merges.some(({ top, left }) => top <= rowsAbove + 1 && taken.includes(left))) break;
    const length = Math.max(cells.length, headings.length);
    header = headerOf(
      line,
      Array.from({ length }, (_, at) => cells[at] || headings[at] || ''),
    );
  }
  return { sheet, start, header };
}

function tablesAmong<Column extends string>(
  sheets: Surveyed<Column>[],
  { required }: ExpectedColumns<Column>,
): Headed<Column>[] {
  const headed = sheets.filter((each): each is Headed<Column> => each.header !== undefined);
  const requiredIn = ({ header }: Headed<Column>): number[] =>
    required.flat().flatMap((column) => header.positions.get(column) ?? []);
  const keysOf = (table: Headed<Column>): string[] =>
    requiredIn(table).map((at) => headingKey(table.header.headings[at] ?? ''));

  // A sheet that explains another's columns lists them downwards, so one of its rows looks like a header.
  function isLegend(table: Headed<Column>): boolean {
    const [column = 0] = requiredIn(table);
    const listed = entriesOf(table, column).map(headingKey);
    const own = table.header.headings.map(headingKey);
    return headed.some(({ header }) => {
      const headings = header.headings.filter(Boolean).map(headingKey);
      return (
        headings.filter((heading) => own.includes(heading)).length === 1 &&
        headings.some((heading) => listed.includes(heading) && !own.includes(heading))
      );
    });
  }
  const candidates = headed.filter((table) => !isLegend(table));
  const filled = candidates.filter(({ start, header }) =>
    start.some(({ line }) => line > header.rowsAbove + 1),
  );
  const first = filled.find(({ header }) => !couldBeLabel(header)) ?? filled[0];
  if (!first) return candidates.slice(0, 1);
  return filled.filter((table) => keysOf(table).some((key) => keysOf(first).includes(key)));
}

/** A column's first cells, without a title, and without labels such as `Brand:` above or below the table. */
function entriesOf({ start, header }: Headed<string>, column: number): string[] {
  const hasColons = header.headings[column]?.endsWith(':');
  return start
    .filter(({ line, cells }) => line > header.rowsAbove || filledCount(cells) > 1)
    .map(({ cells }) => cells[column] ?? '')
    .filter((cell) => hasColons === true || !cell.endsWith(':'));
}

async function* rowsOf<Column extends string>({
  sheet,
  start,
  header,
}: Headed<Column>): AsyncGenerator<CsvRow<Column>> {
  const { headings, positions, rowsAbove } = header;
  checkHeadings(header, rowsAbove + 1);
  const toRow = rowReader(header);
  const expected = new Set(positions.values());
  const mergedHeadings = start.find(({ line }) => line === rowsAbove + 1)?.merges ?? [];

  for await (const { line, cells: own, links, merges } of sheet.rows()) {
    if (line <= rowsAbove + 1 || repeatsHeader(own, header)) continue;
    const cells = [...own];
    // A key or a term that is merged with its neighbours is a caption, and says nothing of them.
    for (const { left, right } of merges.filter(({ left }) => !expected.has(left))) {
      for (let at = left + 1; at <= right && at < headings.length; at++) {
        if (headings[at] && !expected.has(at)) cells[at] = cells[left] ?? '';
      }
    }
    const row = toRow(cells, line);
    row.links = new Map([...links].map(([at, target]) => [headings[at] ?? '', target]));
    const overfull = mergedHeadings.find(({ left, right }) =>
      own.slice(left + 1, right + 1).some(Boolean),
    );
    if (overfull) {
      row.fault = `it has a value beside the first column of the merged heading "${headings[overfull.left]}". Give each column a heading of its own`;
    } else if (own.slice(widthOf(header)).some(Boolean)) {
      row.fault = 'it has more values than the header has columns. Name every column';
    }
    // No separator can have shifted a cell.
    row.possibleValues = (column) => [row.values[column] ?? ''];
    yield row;
  }
}
