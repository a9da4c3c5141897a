import { expect, test } from '@jest/globals';
import { TestFeed } from '../../support/feeds.ts';
import { workbook, workbookOfSheets } from '../../support/office.ts';
import { onEachEngine } from '../../support/services.ts';

const url = 'https://cdn.example/a.jpg';
const EXPIRED = { number: 43831, format: 14 };

onEachEngine((services) => {
  const feed = (settings) => new TestFeed(services, { sources: ['a.xlsx'], ...settings });
  const run = async (book, settings) =>
    feed(settings)
      .write('a.xlsx', await book)
      .run();
  const metadataIn = ({ changes }) => changes.map(({ metadata }) => metadata);

  test('a merged value is in each of its rows and columns, below a merged title', async () => {
    const rows = [
      ['ID'],
      ['id', 'url', 'expiresAt', 'brand', 'owner'],
      ['1', url, EXPIRED, 'North'],
      ['2', url],
      ['3', url],
    ];
    const shared = { url, expiresAt: '2020-01-01', brand: 'North', owner: 'North' };
    expect(metadataIn(await run(workbook(rows, { merges: ['A1:E1', 'C3:C4', 'D3:E4'] })))).toEqual([
      { id: '1', ...shared },
      { id: '2', ...shared },
      { id: '3', url },
    ]);
  });

  test('a header and a record may each be two rows high', async () => {
    const rows = [
      ['id', 'url', 'Rights'],
      [null, null, 'expiresAt', 'credit'],
      ['1', url, EXPIRED, 'Ann'],
      [null],
    ];
    const merges = ['A1:A2', 'C1:D1', 'A3:A4', 'B3:B4'];
    const result = await run(workbook(rows, { merges }));
    expect(result.counts).toEqual({ records: 1, created: 1 });
    expect(metadataIn(result)).toEqual([{ id: '1', url, expiresAt: '2020-01-01', credit: 'Ann' }]);
  });

  test('a second value under a merged heading is not dropped', async () => {
    const rows = [
      ['id', 'expiresAt', null, 'url'],
      ['1', EXPIRED, null, url],
      ['2', null, EXPIRED, url],
    ];
    const { changes, problems } = await run(workbook(rows, { merges: ['B1:C1', 'B2:C2'] }));
    expect(changes).toMatchObject([{ key: '1', metadata: { expiresAt: '2020-01-01' } }]);
    expect(problems).toEqual([expect.arrayContaining([expect.stringMatching(/merged heading/)])]);
  });

  test.each([
    [
      'a.xlsx',
      workbook([
        ['id', 'url', 'title', 'tag'],
        ['1', url, { error: '#N/A' }, '#SALE!'],
      ]),
    ],
    ['a.csv', `id;url;title;tag\n1;${url};#NV;#SALE!\n`],
  ])('an error in %s is blank, with a note', async (name, content) => {
    const result = await feed({ sources: [name] })
      .write(name, await content)
      .run();
    expect(metadataIn(result)).toEqual([{ id: '1', url, tag: '#SALE!' }]);
    expect(result.notes).toEqual([expect.stringMatching(/blank: 1.*title at line 2/)]);
  });

  test.each([
    ['expiresAt', { error: '#REF!' }],
    ['Valid from', { error: '#N/A' }],
    ['licenseEndDate', { formula: 'TODAY()' }],
    ['status', { error: '#N/A' }],
    ['url 2', { error: '#VALUE!' }],
  ])('an error in %s rejects the record, and so changes no release', async (heading, cell) => {
    const it = feed({
      fields: { embargoUntil: 'Valid from' },
      obsolete: { field: 'status', values: 'gone' },
      missing: 'retire',
    });
    const header = ['id', 'url', heading];
    await it.write('a.xlsx', await workbook([header, ['old', url]])).run();
    const rows = [header, ['old', url, cell], ['new', url, cell]];
    const { counts, problems } = await it.write('a.xlsx', await workbook(rows)).run();
    expect(Object.keys(counts)).toEqual(['records', 'rejected']);
    expect(problems[0]).toContainEqual(expect.stringContaining(`${heading} is #`));
  });

  test('a record with such an error can still be retired', async () => {
    const it = feed({ sources: ['a.csv'], obsolete: { field: 'status', values: 'gone' } });
    await it.write('a.csv', `id,url\n1,${url}\n`).run();
    it.write('a.csv', `id,url,status,expiresAt\n1,${url},gone,#N/A\n`);
    expect((await it.run()).counts).toMatchObject({ retired: 1 });
  });

  test("a link gives a URL its target, and leaves other cells' text alone", async () => {
    const built = 'HYPERLINK("https://cdn.example/"&A6&".jpg","View")';
    const rows = [
      ['id', 'url'],
      [
        { text: '1', link: 'https://pim.example/1' },
        { text: 'View', link: url },
      ],
      ['2', { text: url, link: 'https://cdn.example/copied-from-above.jpg' }],
      ['3', { formula: `HYPERLINK("${url}?a=1&b=2", "View")`, text: 'View' }],
      ['4', { formula: `HYPERLINK("${url}")` }],
      ['5', { formula: built, text: 'View', shared: true }],
      ['6', { formula: '', text: 'View', shared: true }],
      ['7', { text: 'View', link: 'red%20kayak.jpg' }],
      ['8', { text: 'b.jpg', link: 'file:///C:/photos/b.jpg' }],
    ];
    const { changes } = await run(workbook(rows), { files: 'https://files.example' });
    expect(Object.fromEntries(changes.map(({ key, url }) => [key, url]))).toEqual({
      1: url,
      2: url,
      3: `${url}?a=1&b=2`,
      4: url,
      5: 'https://cdn.example/5.jpg',
      6: 'https://cdn.example/6.jpg',
      7: 'https://files.example/red%20kayak.jpg',
      8: 'https://files.example/b.jpg',
    });
  });

  const table = (key) => [
    ['ID', 'URL', 'Notes', 'Brand'],
    [key, url],
  ];
  const [brand, colours] = [
    ['Brand:', 'Acme'],
    ['Yellow = new', 'Red = gone'],
  ];

  test.each([
    ['a footer', { Shoes: table('a'), Bags: [...table('b'), ['Notes:']] }],
    ['a title', { Shoes: table('a'), Bags: [['Brand'], ...table('b')] }],
    ['labels', { Shoes: [brand, ...table('a')], Bags: [brand, ...table('b')] }],
    ['a key to the colours', { Shoes: table('a'), Bags: [['Key:', ...colours], ...table('b')] }],
    [
      'a sheet with such a key',
      { Help: [['Key:'], ...colours.map((it) => [it])], Shoes: table('a'), Bags: table('b') },
    ],
    [
      'a legend that ends with the key',
      {
        Help: [['URL', 'The file'], ['ID', 'Our number'], ['Ask us.']],
        Shoes: table('a'),
        Bags: table('b'),
      },
    ],
    [
      'a legend with more columns than the table',
      {
        Help: [['ID', 'Our number'], ['GTIN', 'Optional'], ['URL']],
        Shoes: table('a'),
        Bags: table('b'),
      },
    ],
    [
      'colons',
      {
        Both: [
          ['ID:', 'URL:'],
          ['a', url],
          ['b', url],
        ],
        Suppliers: [
          ['Key', 'Supplier'],
          ['s', 'Acme'],
        ],
      },
    ],
  ])('no table is lost to %s', async (_, sheets) => {
    const { changes } = await run(workbookOfSheets(sheets));
    expect(changes.map((it) => [it.key, it.url])).toEqual([
      ['a', url],
      ['b', url],
    ]);
  });

  test('a sheet that shares only the key is no legend for its title or its labels', async () => {
    const Rights = [['Notes'], brand, ['ID', 'expiresAt'], ['a', EXPIRED], ['Notes:']];
    const result = await run(workbookOfSheets({ Shoes: table('a'), Rights }));
    expect(metadataIn(result)).toMatchObject([{ expiresAt: '2020-01-01' }]);
  });

  const book = workbookOfSheets({
    'Read me': [
      ['Column', 'Meaning'],
      ['id', 'Our number'],
      ['url', 'The file'],
    ],
    Boats: [
      ['id', 'url'],
      ['b', url],
    ],
    Tents: [['Tents'], ['URL', 'ID'], [url, 't']],
    Rights: [
      ['id', 'expiresAt'],
      ['t', EXPIRED],
    ],
    Notes: [['Call Ann']],
    Empty: [],
    Old: {
      state: 'hidden',
      rows: [
        ['id', 'url'],
        ['o', url],
      ],
    },
  });

  test('sheets merge by key, and those that are passed over are named', async () => {
    const { changes, counts, notes } = await run(book);
    expect(counts).toEqual({ records: 2, created: 2 });
    expect(changes).toMatchObject([
      { key: 'b' },
      { key: 't', file: expect.stringMatching(/"Tents"/), metadata: { expiresAt: '2020-01-01' } },
    ]);
    expect(notes).toEqual(
      [/"Boats", "Tents", "Rights"/, /"Read me"/, /"Notes"/, /"Old".*hidden/].map((note) =>
        expect.stringMatching(note),
      ),
    );
  });

  test('`sheet` chooses one', async () => {
    const choose = (sheet) => run(book, { sources: [{ path: 'a.xlsx', sheet }] });
    expect(await choose('old')).toMatchObject({ changes: [{ key: 'o' }], notes: [] });
    await expect(choose('Skis')).rejects.toThrow(/no sheet "Skis".*"Boats"/);
    await expect(choose('Notes')).rejects.toThrow(/header with "id"/);
  });
});
