import { unescape } from 'node:querystring';
import type { CsvRow } from '../../../platform/csv/read-csv.ts';
import { tablesOf } from '../../../platform/office/workbook-tables.ts';
import type { Feed } from '../config.ts';
import { keyColumn, takeRows } from './csv.ts';
import { fileColumnsOf } from './file-headings.ts';
import type { Input, InputFacts } from './inputs.ts';

const WEB_ADDRESS = /^https?:\/\//i;

/** Each sheet is an input of its own, so that a sheet of rights merges with a sheet of files. */
export async function* sheetInputs(
  file: string,
  workbook: InputFacts,
  feed: Feed,
): AsyncGenerator<Input> {
  const keyNames = workbook.fields.key ?? [];
  const notes: string[] = [];
  const tables = tablesOf(file, workbook.name, keyColumn({ keyNames }), {
    sheet: workbook.source.sheet,
    onNote: (note) => notes.push(note),
  });
  for await (const { sheet, rows } of tables) {
    const name = sheet === undefined ? workbook.name : `${workbook.name}, sheet "${sheet}"`;
    yield {
      ...workbook,
      name,
      notes: notes.splice(0),
      read: async (take) =>
        void (await takeRows(withTargets(rows, workbook, feed), { name, keyNames }, take)),
    };
  }
}

/** Only a URL's column takes the target. A key or a title with a link is still that key or title. */
async function* withTargets(
  rows: AsyncIterable<CsvRow<'key'>>,
  workbook: InputFacts,
  { files = '' }: Feed,
): AsyncGenerator<CsvRow<'key'>> {
  const fileColumnOf = fileColumnsOf(workbook);
  const hasWebBase = WEB_ADDRESS.test(files);
  for await (const row of rows) {
    for (const [heading, target] of row.links ?? []) {
      const text = row.others.get(heading);
      if (text && fileColumnOf(heading)?.role === 'url')
        row.others.set(heading, addressIn(text, target, hasWebBase));
    }
    yield row;
  }
}

/**
 * Text that is an address itself stands. Excel keeps the old link when such text is edited, and a
 * link to a local file holds only on its author's computer.
 */
function addressIn(text: string, target: string, hasWebBase: boolean): string {
  if (WEB_ADDRESS.test(text)) return text;
  if (WEB_ADDRESS.test(target)) return target;
  if (/\.\w{2,4}$/.test(text)) return text;
  return hasWebBase ? target : unescape(target);
}
