import { Readable } from 'node:stream';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readCsv } from '../../../src/platform/csv/read-csv.ts';
import { decodeText } from '../../../src/platform/read-text.ts';

const EXPECTED = { columns: { id: ['id', 'sku'], name: ['file name'] }, required: [['id']] };

async function rowsOf(pieces) {
  const rows = [];
  for await (const row of readCsv(pieces, EXPECTED)) rows.push(row);
  return rows;
}

const byteByByte = (bytes) => Readable.from([...bytes].map((byte) => Buffer.of(byte)));

test('values and lines survive any separator, line end, encoding, title and blank row', async () => {
  const cell = fc
    .array(fc.constantFrom('a', 'é', '猫', '😀', ' ', ',', ';', '\t', '|', 'x"', '\n', '\r\n'))
    .chain((parts) => fc.constantFrom('<', '"').map((first) => `${first}${parts.join('')}>`));
  const files = fc.record({
    records: fc.array(fc.tuple(cell, cell), { maxLength: 4 }),
    separator: fc.constantFrom(',', ';', '\t', '|'),
    end: fc.constantFrom('\n', '\r\n', '\r'),
    encoding: fc.constantFrom('utf8', 'utf16le'),
    title: fc.subarray(['sep=;', 'Export, 12" prints; all', '', 'SKU']),
  });
  const property = fc.asyncProperty(files, async ({ records, separator, end, encoding, title }) => {
    let text = `\ufeff${[...title, ` SKU${separator}File_Name `].join(end)}${end}`;
    const expected = records.map(([id, name]) => {
      const line = text.split(/\r\n|\r|\n/).length;
      const quoted = [id, name].map((value) => `"${value.replaceAll('"', '""')}"`);
      text += quoted.join(separator) + end + separator + end;
      return { line, values: { id, name }, others: new Map() };
    });
    const pieces = decodeText(byteByByte(Buffer.from(text, encoding)), 'The feed');
    expect(await rowsOf(pieces)).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('other columns are kept, and a repeated header is not a row', async () => {
  expect(await rowsOf(['id\tBrand\tnote\n1\t\t12" \nid\tbrand\tnote'])).toEqual([
    {
      line: 2,
      values: { id: '1' },
      others: new Map([
        ['Brand', ''],
        ['note', '12"'],
      ]),
    },
  ]);
});

test('spaces around quotes, and quotes inside a value, are read as meant', async () => {
  expect(await rowsOf(['"id" , file name\n "1,2" ,"Big" dog'])).toMatchObject([
    { values: { id: '1,2', name: '"Big" dog' } },
  ]);
});

test('a spoilt row is marked, and the rows after it are read', async () => {
  const rows = await rowsOf(['id,file name\n1,a,b\n2,"open\n3,"c"\n4,d']);
  expect(rows).toMatchObject([
    { line: 2, fault: expect.stringMatching(/more values/) },
    { line: 3, fault: expect.stringMatching(/quote/) },
    { line: 5, values: { id: '4', name: 'd' } },
  ]);
});

test.each([
  '1,"Monitor, 27""\n2,b\n3,"Cable, red"',
  '"1","Monitor 27""\r\n"2","b"',
  '"1 27"","a"',
  '1,"Monitor\n2,"b" ',
])('an inch mark that is not doubled spoils its row, and no later one: %j', async (rows) => {
  expect(await rowsOf([`id,file name\n${rows}\n9,z`])).toMatchObject([
    { line: 2, fault: expect.stringMatching(/double any quote/) },
    { values: { id: '9', name: 'z' } },
  ]);
});

test('a file that ends within a letter is said to be cut short', async () => {
  const bytes = Buffer.from('id\nCafé').subarray(0, -1);
  await expect(rowsOf(decodeText(byteByByte(bytes), 'It'))).rejects.toThrow('It is cut short');
});

test.each([
  ['a,b\n1,2', /Line 1: no row .* header with "id"/],
  ['\nid,x,x', /Line 2: two columns are headed "x"/],
  ['id,x\n1,a\n2,"b\n3,c', /Line 3: .* quote/],
])('%j is refused', async (text, message) => {
  await expect(rowsOf([text])).rejects.toThrow(message);
});

test('bytes that are not text are refused, however late they come', async () => {
  const chunks = [Buffer.from(`id\n${'1234567\n'.repeat(9000)}`), Buffer.from('Café\n', 'latin1')];
  const reading = rowsOf(decodeText(Readable.from(chunks), 'The feed'));
  await expect(reading).rejects.toThrow(/The feed is not UTF-8/);
});

test('an endless file is read only as far as needed, and then let go', async () => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  function* endless() {
    try {
      yield 'id\n';
      for (;;) yield '1234567\n'.repeat(100);
    } finally {
      release('closed');
    }
  }
  for await (const { line } of readCsv(endless(), EXPECTED)) if (line === 20_000) break;
  await expect(released).resolves.toBe('closed');
});
