import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { createClient } from '../../../src/client/client.ts';
import { libraryAt } from '../../../src/cli/metadata-csv.ts';

import { decodeText } from '../../../src/platform/read-text.ts';
import {
  importMetadata,
  importWorkbook,
} from '../../../src/sources/metadata-csv/import-metadata.ts';
import { workbookOfSheets } from '../../support/office.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { onEachEngine } from '../../support/services.ts';
import { all, exported, file, serve } from './library.ts';

onEachEngine((services) => {
  let server, api;
  beforeAll(async () => {
    server = await serve(services);
    api = createClient({ url: server.url, token: 'token' });
  });
  afterAll(() => server.close());

  const get = (id) => api.call('GET', `/assets/${id}`);
  const run = (csv, options) =>
    all(importMetadata(decodeText([Buffer.from(csv)], 'a.csv'), libraryAt(api), options));

  test("an export has AEM's form, and importing it touches nothing", async () => {
    const metadata = { title: '=1+1', keywords: ['a|b', 'c'], expiresAt: '2031-01-31T23:59+01:00' };
    const id = await file(services, '/boats', 'kayak.jpg', metadata, ['Boats > Sea kayak']);
    const fields = ['title', 'dc:subject', 'expiresAt', 'cq:tags'];
    expect(String(await exported(api.search({}), fields)).split('\r\n')).toEqual([
      '\uFEFFassetPath,dc:title{{String}},dc:subject{{String: multi}},' +
        'prism:expirationDate{{Date}},cq:tags{{String: multi}},millrace:id',
      `/content/dam/boats/kayak.jpg,'=1+1,a\\|b|c,2031-01-31T23:59:00.000+01:00,boats:sea-kayak,${id}`,
      '',
    ]);

    const before = await get(id);
    expect(await run(await exported(api.search({})))).toMatchObject([{ outcome: 'unchanged' }]);
    expect(await get(id)).toEqual(before);
  });

  test('good rows are applied, bad ones named by line, and nothing is approved', async () => {
    const id = await file(services, '/edits', 'a.jpg', { title: 'Old', credit: 'Kept' });
    const csv = [
      'Spring corrections',
      '',
      'Asset Path;dc:title;photoshop:Credit;xmp:Rating;dam:status',
      '/edits/missing.jpg;Lost',
      '/edits/a.jpg;Half;Half;many',
      '/content/dam/edits/a.jpg;New;;4;approved',
    ].join('\r\n');
    const before = await get(id);
    const rehearsed = await run(csv, { dryRun: true });
    expect(await get(id)).toEqual(before);

    expect(await run(csv)).toEqual(rehearsed);
    expect(rehearsed).toMatchObject([
      { line: 4, error: expect.stringContaining('No asset has this path') },
      { line: 5, error: expect.stringContaining('xmp:Rating: "many"') },
      { line: 6, outcome: 'changed', warnings: [expect.stringContaining('dam:status stays')] },
    ]);
    const after = await get(id);
    expect(after.metadata).toEqual({ title: 'New', credit: 'Kept', rating: 4 });
    expect(after).toMatchObject({ decisions: [], live: null });
  });

  test("a workbook's merged cells and sheets are applied, and its errors change nothing", async () => {
    const before = { title: 'Kept', expiresAt: '2020-01-01' };
    const ids = [];
    for (const name of 'abcd') ids.push(await file(services, '/book', `${name}.jpg`, before));
    const header = ['assetPath', 'title', 'expiresAt'];
    const book = path.join(scratchFolder(), 'a.xlsx');
    const sheets = {
      One: {
        rows: [header, ['/book/a.jpg', { error: '#N/A' }, '2021-01-01'], ['/book/b.jpg']],
        merges: ['C2:C3'],
      },
      Notes: [['Ask Ann']],
      Two: [header, ['/book/c.jpg', 'New'], ['/book/d.jpg', 'New', { error: '#REF!' }]],
    };
    writeFileSync(book, await workbookOfSheets(sheets));
    const notes = [];
    const onNote = (note) => notes.push(note);
    expect(await all(importWorkbook(book, libraryAt(api), { onNote }))).toMatchObject([
      { sheet: 'One', warnings: [expect.stringContaining('title is #N/A')] },
      { outcome: 'changed' },
      { outcome: 'changed' },
      { sheet: 'Two', line: 3, error: expect.stringContaining('expiresAt is #REF!') },
    ]);
    expect(notes.at(-1)).toContain('"Notes" is passed over');
    const merged = { ...before, expiresAt: '2021-01-01' };
    expect((await Promise.all(ids.map(get))).map(({ metadata }) => metadata)).toEqual([
      merged,
      merged,
      { ...before, title: 'New' },
      before,
    ]);
  });

  test("AEM's spelling finds the asset that came with it, and no other", async () => {
    const { find } = libraryAt(api);
    const spaced = await file(services, '/Spring Sale', 'Red Kayak.JPG');
    const scored = await file(services, '/Spring Sale', 'red_kayak.jpg');
    expect((await find('/content/dam/Spring Sale/Red Kayak.JPG')).id).toBe(spaced);
    expect((await find('Spring Sale/red_kayak.jpg')).id).toBe(scored);
    await expect(find('/Spring Sale/red.kayak.jpg')).rejects.toThrow('No asset');

    await file(services, '/spring_sale', 'Red Kayak.JPG');
    await expect(find('/Spring Sale/Red Kayak.JPG')).rejects.toThrow('2 assets');
    expect((await find('/spring-sale/red-kayak.jpg')).id).toBe(spaced);
  });
});
