import {
  CsvFault,
  readCsv,
  type CsvRow,
  type ExpectedColumns,
} from '../../../platform/csv/read-csv.ts';
import { PermanentError } from '../../../platform/errors.ts';
import type { Format, RawRecord, Reading } from './format.ts';

export const csv: Format = {
  extensions: ['csv', 'tsv'],
  unit: 'line',

  async read(text, reading, take) {
    let endsWithLineEnd = false;
    async function* watched(): AsyncGenerator<string> {
      for await (const piece of text) {
        if (piece !== '') endsWithLineEnd = /[\r\n]$/.test(piece);
        yield piece;
      }
    }
    const last = await takeRows(readCsv(watched(), keyColumn(reading)), reading, take);
    if (last?.isShort && !endsWithLineEnd)
      throw new PermanentError(`${reading.name} is cut short at line ${last.line}.`);
  },
};

export function keyColumn({ keyNames }: Pick<Reading, 'keyNames'>): ExpectedColumns<'key'> {
  return { columns: { key: keyNames }, required: [['key']] };
}

/** Takes each row of a table as a record, and returns the last row. */
export async function takeRows(
  rows: AsyncIterable<CsvRow<'key'>>,
  { name, keyNames: [keyName = 'key'] }: Pick<Reading, 'name' | 'keyNames'>,
  take: (record: RawRecord) => void,
): Promise<CsvRow<'key'> | undefined> {
  let last: CsvRow<'key'> | undefined;
  try {
    for await (last of rows) {
      const { line: position, values, others, fault, possibleValues } = last;
      if (fault) take({ position, fault, possibleKeys: possibleValues?.('key') });
      else take({ position, value: Object.fromEntries([[keyName, values.key ?? ''], ...others]) });
    }
  } catch (error) {
    throw error instanceof CsvFault ? new PermanentError(`${name}: ${error.message}`) : error;
  }
  return last;
}
