import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { entryScreen } from '../../../src/assets/intake/zip-rules.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { TestFeed } from '../../support/feeds.ts';
import { startFileServer } from '../../support/file-server.ts';
import { workbook } from '../../support/office.ts';
import { testServices } from '../../support/services.ts';
import { VendorLibrary } from '../../support/vendor-library.ts';
import { zipOf } from '../../support/zips.ts';

const services = await testServices();
const url = 'https://cdn.example/a.jpg';
const bytes = (text) => Buffer.from(text, 'latin1');

function run(files, source, settings) {
  const it = new TestFeed(services, { sources: { path: 'a.zip', ...source }, ...settings });
  return it.write('a.zip', Buffer.isBuffer(files) ? files : zipOf(files)).run();
}

test('names from macOS and Windows come out right, and litter and links are skipped', async () => {
  const names = [
    'Shoot/',
    'Shoot/Gru\u0308n.jpg',
    bytes('Shoot\\Troms\x9b.jpg'),
    '/top.jpg',
    'inner.zip',
  ];
  const litter = ['__MACOSX/Shoot/._a.jpg', 'Shoot/.DS_Store', 'Shoot/Thumbs.db', '~$info.xlsx'];
  const link = ['link.jpg', 'top.jpg', { mode: 0o120777 }];
  const { changes } = await run([
    ...[...names, ...litter, 'top.xmp'].map((name) => [name, 'x']),
    link,
  ]);
  expect(changes).toMatchObject([
    { key: 'Shoot/Grün.jpg', name: 'Grün.jpg' },
    { key: 'Shoot/Tromsø.jpg' },
    { key: 'top.jpg', sidecarUrl: expect.stringContaining('top.xmp') },
    { key: 'inner.zip' },
  ]);
});

test.each([
  ['shift_jis', '\x95\x5c.jpg', '表.jpg'],
  ['windows-1251', '\xa4\xae\xac.jpg', 'дом.jpg'],
  ['windows-1252', 'Gr\x81n.jpg', 'Grün.jpg'],
])('a Windows that saves text as %s has its names read', async (encoding, name, key) => {
  expect((await run([[bytes(name), 'x']], { encoding })).changes).toMatchObject([{ key }]);
});

test('no name gives a path that leaves the ZIP', () => {
  const name = fc.array(fc.constantFrom('..', '.', '/', '\\', 'C:', 'a', ' '), { maxLength: 8 });
  fc.assert(
    fc.property(name, (pieces) => {
      let screened;
      try {
        screened = entryScreen(
          'a.zip',
          1,
        )({ rawName: Buffer.from(pieces.join('')), bytes: 1, method: 0 });
      } catch (error) {
        return /leads out/.test(error.message);
      }
      return screened === undefined || path.posix.resolve('/in', screened) === `/in/${screened}`;
    }),
    { seed: 1, numRuns: 500 },
  );
});

const sized = (count, size) =>
  Array.from({ length: count }, (_, at) => [`${at}.jpg`, 'x', { size }]);

test.each([
  [[['a/../../b.jpg', 'x']], /leads out/],
  [[['a.jpg', 'x'.repeat(20), { flags: 1 }]], /needs a password/],
  [[['a.jpg', 'x', { method: 12 }]], /method 12/],
  [sized(3, 100 * 2 ** 20), /more than 200 times/],
  [[['a.csv', `id,url\n1,${url}\n`, { size: 8 }]], /larger than the index says/],
  [[['a.csv', `id,url\n1,${url}\n`, { crc: 1 }]], /checksum is wrong/],
  [{ '.DS_Store': 'x' }, /has no files/],
  [{ 'a.jpg': 'x', 'info.csv': '' }, /info.csv is empty/],
  [zipOf({ 'a.jpg': 'x' }).subarray(0, -30), /cut short/],
  [{ 'a.jpg': 'x', 'info.csv': bytes('file,title\na.jpg,\xe9\n') }, /`encoding`/],
])('a ZIP that cannot be trusted fails the import for good (%#)', async (files, why) => {
  await expect(run(files)).rejects.toMatchObject({
    name: 'PermanentError',
    message: expect.stringMatching(why),
  });
});

test("a sheet's name that fits several files keeps them out, since their dates are in doubt", async () => {
  const files = { 'hi/a.jpg': 'x', 'lo/a.jpg': 'y', 'b.jpg': 'z' };
  const { changes, problems } = await run({
    ...files,
    'info.csv': 'file,embargo\na.jpg,2099-01-01\nb.jpg,\n',
  });
  expect(changes).toMatchObject([{ key: 'b.jpg' }]);
  expect(String(problems)).toContain('fits several files');
});

test('no file is lost where the count of entries has started again for want of ZIP64', async () => {
  const folders = Array.from({ length: 2 ** 16 }, () => ['folder/', '', { method: 0 }]);
  const { changes } = await run([['first.jpg', 'x'], ...folders, ['last.jpg', 'y']]);
  expect(changes).toMatchObject([{ key: 'first.jpg' }, { key: 'last.jpg' }]);
});

test('a shifted row does not decide which column names the files', async () => {
  const sheet = 'sku,name,image\n1,Shoe,a.jpg,b.jpg\n2,Bag,c.jpg\n';
  const { changes } = await run({ 'a.jpg': 'x', 'c.jpg': 'z', 'info.csv': sheet });
  expect(changes).toContainEqual(expect.objectContaining({ key: 'c.jpg' }));
});

test('the limits on size and count need only the index', () => {
  const entry = { rawName: Buffer.from('a/'), bytes: 0, method: 0 };
  expect(() => entryScreen('a.zip', 2 ** 40)({ ...entry, bytes: 101 * 2 ** 30 })).toThrow(/100 GB/);
  const screen = entryScreen('a.zip', 1);
  expect(() =>
    Array.from({ length: 250_001 }, () => screen({ ...entry, unicodeName: '' })),
  ).toThrow(/250,000/);
});

test.each([
  [
    {
      'out/a.csv': `id,url\n1,${url}\n`,
      'out/license-terms.jsonl': '{"id":1,"brand":"Acme"}',
      LICENSE: 'x',
      'README.txt': 'x',
    },
    {},
  ],
  [{ 'products.txt': `id\turl\tbrand\n1\t${url}\tAcme\n` }, { format: 'csv' }],
  [
    {
      'a.xlsx': await workbook([
        ['id', 'url', 'brand'],
        ['1', url, 'Acme'],
      ]),
    },
    {},
  ],
])('a ZIP with only files of records is those records (%#)', async (files, source) => {
  expect((await run(files, source)).changes).toMatchObject([
    { key: '1', url, metadata: { brand: 'Acme' } },
  ]);
});

test.each([
  ['Shoot/info.csv', 'Export\nFile;Title\nfront\\A.JPG;Kayak\nb.jpg;Kayak\n'],
  ['info.csv', 'Title,Path\nKayak,Shoot/front/a.jpg\nKayak,./Shoot/b.jpg\n'],
  [
    'info.xlsx',
    await workbook([
      ['SKU', 'Name', 'Title', 'Bild 1', 'Bild 2'],
      ['7', 'K', 'Kayak', 'a.jpg', 'b.jpg'],
    ]),
  ],
])('the sheet %s describes the files that it names', async (name, sheet) => {
  const { changes } = await run({ 'Shoot/front/a.jpg': 'a', 'Shoot/b.jpg': 'b', [name]: sheet });
  expect(changes).toMatchObject(
    ['Shoot/front/a.jpg', 'Shoot/b.jpg'].map((key) => ({ key, metadata: { Title: 'Kayak' } })),
  );
});

test("each folder's sheet describes the files beside it", async () => {
  const folderOf = (title) => [
    [`${title}/a.jpg`, title],
    [`${title}/info.csv`, `file,title\na.jpg,${title}\n`],
  ];
  expect((await run(['Kayak', 'Canoe'].flatMap(folderOf))).changes).toMatchObject(
    ['Kayak', 'Canoe'].map((title) => ({ key: `${title}/a.jpg`, metadata: { title } })),
  );
});

test('a row that names no file is reported, and a sheet that names none is an asset', async () => {
  const { changes, problems, notes } = await run({
    'a.jpg': 'a',
    'info.csv': 'file,title\na.jpg,A\nlost.jpg,B\n',
    'more.csv': 'file,title\n',
    'prices.csv': 'name,price\nKayak,900\n',
  });
  expect(changes.map(({ key }) => key)).toEqual(['a.jpg', 'prices.csv']);
  expect(problems).toEqual([
    ['rejected', '', 'info.csv', 'line 3', 'it names no file in the ZIP', ''],
  ]);
  expect(notes).toEqual([expect.stringMatching(/prices.csv is taken as an asset/)]);
});

test('a later ZIP beside an earlier one corrects its files and its sheet, with a note', async () => {
  const it = new TestFeed(services, { sources: '*.zip' });
  const delivery = (text) => ({ 'a.jpg': text, 'info.csv': `file,title\na.jpg,${text}\n` });
  await it.write('batch-9.zip', zipOf({ ...delivery('wrong'), 'b.jpg': 'b' })).run();
  expect(await it.write('batch-10.zip', zipOf(delivery('right'))).run()).toMatchObject({
    counts: { replaced: 1, unchanged: 1 },
    changes: [{ url: expect.stringContaining('batch-10.zip'), metadata: { title: 'right' } }],
    notes: [expect.stringMatching(/different files.*: 1\. a.jpg comes from .*batch-10.zip/)],
  });
});

let [served, requests] = [undefined, 0];
const vendor = await startFileServer(({ url }, response) => {
  requests++;
  response.writeHead(url.endsWith('SECRET') ? 200 : 403).end(served);
});
afterAll(() => vendor.close());

onEachSetUp((environment) => {
  const library = new VendorLibrary();
  const file = path.join(library.folder, 'delivery.zip');
  beforeAll(async () => {
    const web = { sources: { path: `${vendor.url}/get?key=SECRET`, format: 'zip' } };
    await library.openWith({ disk: { sources: file, approval: 'auto' }, web }, await environment());
  });
  const texts = async () => (await library.assets()).map(({ text }) => text);

  test('a new delivery changes only what differs in it, and can be undone', async () => {
    library.feed = 'disk';
    writeFileSync(file, zipOf({ '50% #1?.txt': 'a', 'b.txt': 'b', 'c.txt': 'c' }));
    expect((await library.run()).counts).toEqual({ created: 3 });
    writeFileSync(
      file,
      zipOf([
        ['b.txt', 'b2'],
        ['50% #1?.txt', 'a', { method: 0 }],
        ['d.txt', 'd', { crc: 1 }],
      ]),
    );
    const { id, counts } = await library.run();
    expect(counts).toEqual({ replaced: 1, unchanged: 1, retired: 1, failed: 1 });
    expect(await texts()).toContain('b2');
    expect(String(await library.get(`/imports/${id}/report.csv`))).toMatch(
      /d.txt: its checksum is wrong/,
    );
    await library.post('admin', `/imports/${id}/undo`, {});
    await library.settle();
    expect(await texts()).toEqual(['a', 'b', 'c']);
  });

  test("a worker downloads a ZIP once for all its files, and the catalog has no word of the link's secret", async () => {
    library.feed = 'web';
    [served, requests] = [zipOf({ 'a.txt': 'a', 'b.txt': 'b', 'c.txt': 'c' }), 0];
    await library.run();
    expect([await texts(), requests]).toEqual([['a', 'b', 'c'], 2]);
    const versions = await library.services.catalog.db.selectFrom('versions').selectAll().execute();
    expect(JSON.stringify(versions)).not.toContain('SECRET');
  });
});
