import { pipeline, Readable } from 'node:stream';
import { CsvError, parse, type Options } from 'csv-parse';
import { PermanentError } from '../errors.ts';

const LONGEST_ROW = 4 * 1024 * 1024;
const TOO_LONG = 'the row is longer than 4 MB. Shorten it, or close the quote that is open';
const LINE_ENDS = /\r\n|\r|\n/g;

export const UNCLOSED_QUOTE =
  'a value starts with a quote but does not end with one. Close it, and double any quote inside';

/**
 * An error that stops the rest of a file from being read. The message includes the remedy, and the
 * caller adds the file's name.
 */
export class CsvFault extends PermanentError {
  override name = 'CsvFault';
  readonly line: number;
  readonly problem: string;

  constructor(line: number, problem: string) {
    super(`Line ${line}: ${problem}.`);
    this.line = line;
    this.problem = problem;
  }
}

export function parserOptions(separator: string): Omit<Options, 'on_record' | 'columns'> {
  return {
    delimiter: separator,
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_column_count: true,
    // Allows a quote inside a value, as in: 12" pizza.
    relax_quotes: true,
    // Trim only on the left. With `rtrim`, the parser would reject a value such as: "Big" dog.
    ltrim: true,
    max_record_size: LONGEST_ROW,
  };
}

/** The library keeps the quotes around a value that has a space after them. */
export function trimmed(cell: string): string {
  return cell.replace(/^"(.*)"\s+$/s, '$1').trim();
}

export function filledCount(cells: readonly string[]): number {
  return cells.filter((cell) => cell.trim() !== '').length;
}

export interface SplitRow {
  /** The line that it starts on. */
  line: number;
  cells: string[];
  /** A quote that was not closed has pulled the cells or rows after it into one cell. */
  hasOpenQuote: boolean;
}

/**
 * The library keeps the first quote of a value that is not closed as it should be. A value that is
 * meant to start with a quote is told from that by how it was written, with each quote doubled.
 */
function hasSwallowed(cell: string, written: string, separator: string): boolean {
  if (!cell.startsWith('"')) return false;
  const value = trimmed(cell);
  const spansCells = /[\r\n]/.test(value) || value.includes(`"${separator}`, 1);
  return spansCells && !written.includes(value.replaceAll('"', '""'));
}

/** Every row, blank ones too. */
export async function* splitRows(
  text: AsyncIterable<string>,
  separator: string,
): AsyncGenerator<SplitRow> {
  // Lines are counted here, since the library counts a CRLF inside quotes as two.
  let [nextLine, nextByte] = [1, 0];
  // The library's size limit counts only cell contents, so it would accept a row of endless commas.
  function requireShortRow(): void {
    if (parser.info.bytes - nextByte > LONGEST_ROW) throw new CsvFault(nextLine, TOO_LONG);
  }
  async function* guarded(): AsyncGenerator<string> {
    for await (const piece of text) {
      requireShortRow();
      yield piece;
    }
  }
  function toRow({ record, raw }: { record: string[]; raw: string }): SplitRow {
    requireShortRow();
    nextByte = parser.info.bytes;
    const line = nextLine++;
    for (const cell of record) nextLine += cell.match(LINE_ENDS)?.length ?? 0;
    const cells = record.map(trimmed);
    return { line, cells, hasOpenQuote: record.some((cell) => hasSwallowed(cell, raw, separator)) };
  }
  // The library's types do not follow what `raw` does to a record.
  const onRecord = toRow as unknown as Options['on_record'];
  const parser = parse({ ...parserOptions(separator), raw: true, on_record: onRecord });
  // An error in the source destroys the parser, so the loop below throws it.
  pipeline(Readable.from(guarded()), parser, () => {});
  try {
    yield* parser as AsyncIterable<SplitRow>;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new CsvFault(nextLine, error.code === 'CSV_MAX_RECORD_SIZE' ? TOO_LONG : UNCLOSED_QUOTE);
  }
}
