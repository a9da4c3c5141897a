import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { unzipSync, zipSync } from 'fflate';
import { openWorkbook } from '../../src/platform/office/workbook.ts';
import { loadTaxonomy } from '../../src/processing/taxonomy/load-taxonomy.ts';
import { workbookOfSheets } from '../support/office.ts';
import { scratchFolder } from '../support/scratch.ts';

async function saved(sheets, options) {
  const file = path.join(scratchFolder(), 'Book.XLSX');
  writeFileSync(file, await workbookOfSheets(sheets, options));
  return file;
}

async function cellsOf(rows, options) {
  const { sheets, close } = await openWorkbook(await saved({ Sheet: rows }, options), 'it');
  const byLine = {};
  for await (const { line, cells } of sheets[0].rows()) byLine[line] = cells;
  close();
  return byLine;
}

test.each([
  [{ number: 17, format: '0000' }, '0017'],
  [{ number: 12, format: '"STYLE-"0000' }, 'STYLE-0012'],
  [{ number: 4012345678901, format: '0.00E+00' }, '4012345678901'],
  [{ number: 47546, format: '[$-de-DE]dd.mm.yyyy' }, '2030-03-04'],
  [{ number: 47546, format: 56 }, '2030-03-04'],
  [4012345678901, '4012345678901'],
  [0.1 + 0.2, '0.3'],
  [{ number: 0.25, format: 9 }, '25%'],
  [{ number: 47546, format: 14 }, '2030-03-04'],
  [{ number: 47546, format: 'dd/mm/yy' }, '2030-03-04'],
  [{ number: 47546.5, format: '[$-409]m/d/yy h:mm AM/PM' }, '2030-03-04T12:00:00'],
  [{ number: 0.75, format: 20 }, '18:00:00'],
  ['12"_x000D_pizza', '12"\rpizza'],
])('the cell %j is read as %j', async (cell, expected) => {
  expect(await cellsOf([[cell]])).toEqual({ 1: [expected] });
});

test("a Mac workbook's dates count from 1904", async () => {
  expect(await cellsOf([[{ number: 46084, format: 14 }]], { date1904: 1 })).toEqual({
    1: ['2030-03-04'],
  });
});

test('a changed digit is noticed, though the sheet is still well-formed', async () => {
  const file = await saved({ Sheet: [[47546]] });
  const unpacked = Buffer.from(zipSync(unzipSync(readFileSync(file)), { level: 0 }));
  unpacked.write('9', unpacked.indexOf('47546'));
  writeFileSync(file, unpacked);
  const { sheets, close } = await openWorkbook(file, 'it');
  await expect(sheets[0].rows().next().finally(close)).rejects.toThrow('is damaged');
});

test('empty rows and cells keep their places', async () => {
  expect(await cellsOf([[], ['a', null, 'c'], [], [null, 'b']])).toEqual({
    2: ['a', '', 'c'],
    4: ['', 'b'],
  });
});

test('a merged cell hides what it covers, and may reach to the end of the sheet', async () => {
  const rows = [
    ['a', 'b', 'covered'],
    ['c', 'covered'],
    [null, 'covered'],
  ];
  expect(await cellsOf({ rows, merges: ['B1:XFD1048576'] })).toEqual({
    1: ['a', 'b', ''],
    2: ['c', 'b'],
  });
});

test("a workbook's sheets are one taxonomy, and what is left out is named", async () => {
  const header = ['Level 1', 'Level 2', 'Synonyms'];
  const file = await saved({
    Boats: {
      rows: [['Our catalog'], header, ['Boats'], ['Boats', 'Kayak', { error: '#N/A' }]],
      merges: ['A1:C1', 'A3:B3'],
    },
    Tents: [header, ['Tents', 'Dome']],
    About: [
      ['Title', 'Our catalog'],
      ['Author', 'Ann'],
    ],
  });
  const notes = [];
  const { terms } = await loadTaxonomy(file, { onNote: (note) => notes.push(note) });
  expect(terms.flatMap(({ path, synonyms }) => [path, ...synonyms])).toEqual([
    'Boats',
    'Boats > Kayak',
    'Tents',
    'Tents > Dome',
  ]);
  expect(notes).toEqual(
    [/"Boats", "Tents"/, /"About" is passed over/, /"Boats".*blank.*line 4/].map((note) =>
      expect.stringMatching(note),
    ),
  );
});

test('an error above a term does not put it in the branch before', async () => {
  const rows = [
    ['Level 1', 'Level 2'],
    ['Boats', 'Kayak'],
    [{ error: '#REF!' }, 'Dome'],
  ];
  await expect(loadTaxonomy(await saved({ rows }))).rejects.toThrow(/line 3: .* is #REF!/);
});
