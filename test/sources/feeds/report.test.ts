import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { parse } from 'csv-parse/sync';
import { onEachSetUp } from '../../support/backends.ts';
import { Library } from '../../support/library.ts';
import { picture } from '../../support/pictures.ts';
import { scratchFolder } from '../../support/scratch.ts';

onEachSetUp((environment) => {
  const library = new Library();

  test("an import's report says what was not approved and why, and can go to the vendor", async () => {
    const folder = path.join(scratchFolder(), 'Internal share', 'drop');
    mkdirSync(folder, { recursive: true });
    const file = path.join(folder, 'feed.jsonl');
    await library.open(
      {
        feeds: { vendor: { sources: [file], files: folder, approval: 'auto' } },
        approval: [{ when: { metadata: { title: 'Secret' } }, approvers: 1 }],
        checks: {
          large: { require: { metadata: { width: '>=100' } }, otherwise: 'reject' },
          titled: { require: { metadata: { title: '*' } } },
        },
      },
      await environment(),
    );
    const records = [
      { id: 'good', title: 'A' },
      { id: '=small', title: 'B' },
      { id: 'commented' },
      { id: 'silent' },
      { id: 'waiting', title: 'Secret' },
      { id: 'lost' },
    ].map((record, at) => ({ ...record, url: `${at}.jpg`, hash: 'first' }));
    for (const [at, width] of [100, 64, 101, 102, 103].entries())
      writeFileSync(path.join(folder, `${at}.jpg`), await picture({ width }));
    const find = async (query) => (await library.get(`/assets?${query}`)).items;
    const reject = async (key, comment) =>
      library.decide('admin', (await find(`externalId=${key}`))[0], 'reject', comment);
    async function reportOf({ id }) {
      await library.settle();
      const rows = parse(await library.get(`/imports/${id}/report.csv`), { from: 2, bom: true });
      return rows.map((row) => row.slice(0, 5).join(' | ')).sort();
    }

    const first = await library.import('vendor', file, records);
    expect(await find('waitsForMe=true&noFailedCheck=true')).toMatchObject([
      { externalId: 'waiting' },
    ]);
    await reject('commented', '=1+1 is not like https://wiki.corp/brand/logo.png on 10.1.2.3:80');
    await reject('silent');
    expect(await reportOf(first)).toEqual([
      expect.stringMatching(
        /^failed \| lost \| feed.jsonl \| line 6 \| fetch failed: The file '5.jpg' does not exist[^/]*$/,
      ),
      "not approved | '=small | feed.jsonl | line 2 | 100 pixels wide or more is required, and this is 64.",
      "not approved | commented | feed.jsonl | line 3 | '=1+1 is not like logo.png on a private address",
      'not approved | silent | feed.jsonl | line 4 | It was rejected in review.',
    ]);

    // The same file under a new hash makes no new version.
    const second = await library.import('vendor', file, [{ ...records[1], hash: 'second' }]);
    expect(await reportOf(second)).toEqual([expect.stringMatching(/^not approved \| '=small/)]);

    await library.post('admin', `/assets/${(await find('externalId=silent'))[0].id}/reopen`);
    expect((await reportOf(first)).join()).not.toContain('silent');
  });
});
