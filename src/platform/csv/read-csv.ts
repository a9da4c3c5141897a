import { findHeader, headingKey, type ExpectedColumns, type Header } from './header.ts';
import { CsvFault, filledCount, splitRows, UNCLOSED_QUOTE, type SplitRow } from './rows.ts';

export { CsvFault, type ExpectedColumns };

/** The header is looked for in this many characters. */
const START_LENGTH = 64 * 1024;

/** A row with more extra cells than this says nothing certain about any column. */
const MOST_SHIFT = 20;

export interface CsvRow<Column extends string> {
  /** Where the row starts, counted from 1 as an editor does. */
  line: number;
  /** Trimmed. A column that the file lacks is absent, and a blank cell is `''`. */
  values: Partial<Record<Column, string>>;
  /** The columns that were not expected, by their headings as written. */
  others: Map<string, string>;
  /** In a workbook, the targets of links, by their headings. */
  links?: Map<string, string>;
  /** Why this row's values cannot be trusted, and how to fix it. Later rows are not affected. */
  fault?: string;
  /** For a row with too many cells: what may have been meant for a column. */
  possibleValues?: (column: Column) => string[];
  /** The row has fewer cells than the header, like the last row of a truncated file. */
  isShort?: true;
}

/**
 * Streams the rows of CSV as people save it: with any common separator, titles above the header
 * and blank rows. For bytes, pass `decodeText(stream, name)`. Throws `CsvFault`.
 */
export async function* readCsv<Column extends string>(
  text: AsyncIterable<string> | Iterable<string>,
  expected: ExpectedColumns<Column>,
): AsyncGenerator<CsvRow<Column>> {
  const pieces = joined(text);
  try {
    const start = await readStart(pieces);
    const header = findHeader(start.slice(0, START_LENGTH), expected);
    if (!header)
      throw new CsvFault(
        1,
        `${noHeader(expected)}, and separate them with commas, semicolons or tabs`,
      );

    let rowNumber = 0;
    const toRow = rowReader(header);
    for await (const row of splitRows(joined([start], pieces), header.separator)) {
      const { line, cells } = row;
      if (rowNumber++ <= header.rowsAbove) {
        if (rowNumber > header.rowsAbove) checkHeadings(header, line);
      } else if (!isFiller(cells) && !repeatsHeader(cells, header)) {
        yield { ...toRow(cells, line), ...faultOfText(row, header) };
      }
    }
  } finally {
    await pieces.return(undefined);
  }
}

async function* joined(
  ...texts: (AsyncIterable<string> | Iterable<string>)[]
): AsyncGenerator<string> {
  for (const text of texts) yield* text;
}

async function readStart(pieces: AsyncIterator<string>): Promise<string> {
  let start = '';
  while (start.length < START_LENGTH) {
    const piece = await pieces.next();
    if (piece.done) break;
    start += piece.value;
  }
  return start;
}

export function noHeader<Column extends string>({
  columns,
  required,
}: ExpectedColumns<Column>): string {
  const wanted = required.map((group) => {
    const names = group.flatMap(
      (one) => columns[one].find((name) => typeof name === 'string') ?? [],
    );
    return names.map((name) => `"${name}"`).join(' or ');
  });
  return `no row near the top is a header with ${wanted.join(' and ')}. Name the columns`;
}

export function checkHeadings({ headings }: Header<string>, line: number): void {
  const twice = headings.find((one, position) => one !== '' && headings.indexOf(one) < position);
  if (twice) throw new CsvFault(line, `two columns are headed "${twice}". Rename or remove one`);
}

/** Whether a row is blank, or closes the Markdown code block that the table was copied from. */
function isFiller(cells: string[]): boolean {
  const filled = filledCount(cells);
  return filled === 0 || (filled === 1 && cells[0] === '```');
}

/** The header appears again when several exports have been concatenated. */
export function repeatsHeader(cells: string[], { headings }: Header<string>): boolean {
  const isHeading = (heading: string, position: number): boolean =>
    headingKey(cells[position] ?? '') === headingKey(heading);
  return headings.length > 1 && headings.every(isHeading);
}

export function rowReader<Column extends string>({
  headings,
  positions,
}: Header<Column>): (cells: string[], line: number) => CsvRow<Column> {
  const taken = new Set(positions.values());
  const unexpected = [...headings.entries()].filter(([at, name]) => name !== '' && !taken.has(at));

  return (cells, line) => {
    const row: CsvRow<Column> = { line, values: {}, others: new Map() };
    for (const [column, position] of positions) row.values[column] = cells[position] ?? '';
    for (const [position, name] of unexpected) row.others.set(name, cells[position] ?? '');
    return row;
  };
}

export function widthOf({ headings }: Header<string>): number {
  return headings.findLastIndex((heading) => heading !== '') + 1;
}

/** What a missing quote or a stray separator has done to a row. */
function faultOfText<Column extends string>(
  { cells, hasOpenQuote }: SplitRow,
  header: Header<Column>,
): Partial<CsvRow<Column>> {
  const width = widthOf(header);
  const length = cells.length < width ? ({ isShort: true } as const) : {};
  if (hasOpenQuote) return { ...length, fault: UNCLOSED_QUOTE };
  if (filledCount(cells.slice(width)) === 0) return length;
  const fault =
    'it has more values than the header has columns. Name every column, and put quotes ' +
    'around a value that holds the separator';
  const extra = cells.length - width;
  if (extra > MOST_SHIFT) return { fault };
  const { positions, separator } = header;
  return {
    fault,
    possibleValues: (column) => possibleValues(cells, positions.get(column) ?? 0, extra, separator),
  };
}

/** An unquoted separator in an earlier column shifts a value, and one in the value splits it. */
function possibleValues(
  cells: string[],
  column: number,
  extra: number,
  separator: string,
): string[] {
  const values = new Set<string>();
  for (let start = column; start <= (column === 0 ? 0 : column + extra); start++) {
    for (let end = start + 1; end <= column + extra + 1; end++) {
      const pieces = cells.slice(start, end);
      values.add(pieces.join(separator)).add(pieces.join(`${separator} `));
    }
  }
  return [...values];
}
