import { appendFileSync, chmodSync, rmSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { onEachSetUp } from '../../support/backends.ts';
import { TestFeed } from '../../support/feeds.ts';
import { startFileServer } from '../../support/file-server.ts';
import { testServices } from '../../support/services.ts';
import { VendorLibrary } from '../../support/vendor-library.ts';
import { describeWithServers, VendorServer } from '../../support/vendor-servers.ts';
import { zipOf } from '../../support/zips.ts';

const services = await testServices();
const stableFor = '300ms';
const LATER = new Date('2021-01-01');
const HOUR_MS = 3_600_000;

const uploads = [];
const endUploads = () => uploads.splice(0).forEach(clearInterval);
afterEach(endUploads);

/** Keeps adding to a file, on a server whose clock is `skewMs` ahead. */
function keepUploading(file, skewMs = 0) {
  function write() {
    appendFileSync(file, '\n');
    utimesSync(file, new Date(), new Date(Date.now() + skewMs));
  }
  write();
  uploads.push(setInterval(write, 20));
}

test.each([
  [{ sources: 'sftp://shop:secret@files.example/' }, /password under `credentials`/],
  [{ sources: { path: 'ftp://files.example/', watch: true } }, /`schedule`/],
  [{ sources: { path: 'drop/*.zip', watch: true } }, /`schedule`/],
  [{ sources: 'a.csv', credentials: { host: { username: 'shop' } } }, /`password` or `privateKey`/],
])('the settings %j are refused', (settings, why) => {
  expect(() => new TestFeed(services, settings)).toThrow(why);
});

test("a server's login is not sent to the web server on its host, which may have its own", async () => {
  const sent = [];
  const web = await startFileServer(({ headers }, response) => {
    sent.push(headers.authorization);
    response.end('id,url\n');
  });
  const login = { username: 'shop', password: 'SECRET' };
  for (const credentials of [
    { '127.0.0.1': login },
    { '127.0.0.1:22': login, '127.0.0.1': { bearer: 'token' } },
  ]) {
    // With no records, nothing connects to `files`.
    const settings = { sources: `${web.url}/a.csv`, files: 'sftp://127.0.0.1/out/', credentials };
    await new TestFeed(services, settings).run();
  }
  await web.close();
  expect(sent).toEqual([undefined, 'Bearer token']);
});

describeWithServers('on real servers', () => {
  describe.each(['sftp', 'ftps'])('over %s', (protocol) => {
    let server;
    beforeAll(async () => (server = await VendorServer.start(protocol)));
    const feed = (place, more) =>
      new TestFeed(services, {
        sources: { path: server.url + place, stableFor },
        credentials: server.credentials,
        missing: 'retire',
        ...more,
      });

    test("a file that is being uploaded is left for the next run, whatever the server's clock says", async () => {
      server.put('drop/done.txt', 'done', new Date());
      server.put('drop/done-ahead.txt', 'done', new Date(Date.now() + HOUR_MS));
      server.put('drop/renamed-at-the-end.txt.filepart', 'half');
      for (const hours of [-2, 0, 2])
        keepUploading(server.put(`drop/${hours}.txt`, 'half'), hours * HOUR_MS);
      const it = feed('drop');
      const { changes, notes } = await it.run();
      expect(changes.map(({ key }) => key).sort()).toEqual(['done-ahead.txt', 'done.txt']);
      expect(notes).toEqual([expect.stringMatching(/still arriving: 3/)]);
      endUploads();
      expect((await it.run()).counts).toEqual({ records: 5, created: 3, unchanged: 2 });
    });

    test('so is one that is being uploaded again, and has not yet reached `minSize`', async () => {
      const sources = { path: `${server.url}sized/`, stableFor, minSize: '10KB' };
      const it = feed('', { sources });
      server.put('sized/small.txt', 'a');
      server.put('sized/large.txt', 'a'.repeat(20_000));
      expect((await it.run()).counts).toEqual({ records: 1, created: 1 });
      keepUploading(server.put('sized/large.txt', 'a'));
      expect((await it.run()).counts).toEqual({ records: 1, unchanged: 1 });
    });

    test("so is a record's file, and a file of records is not read until it is whole", async () => {
      const files = `${server.url}behind/`;
      const urls = [
        'a.txt',
        `${files}b%20c.txt`,
        '../a.txt',
        `${files}%2E%2E%2Fa.txt`,
        `${server.url}a.txt`,
      ];
      server.put('day-1.csv', `id,url\n${urls.map((url, id) => `${id},${url}\n`).join('')}`);
      server.put('behind/b c.txt', 'done');
      keepUploading(server.put('behind/a.txt', 'half'), -HOUR_MS);
      expect(await feed('day-*.csv', { files }).run()).toMatchObject({
        counts: { unchanged: 1, created: 1, rejected: 3 },
        changes: [{ url: `${files}b%20c.txt` }],
      });
      keepUploading(server.put('day-2.csv', 'id,url\n'), -HOUR_MS);
      for (const place of ['day-2.csv', 'day-*.csv'])
        await expect(feed(place).run()).rejects.toThrow(/day-2.csv is still being uploaded/);
    });

    test('a ZIP is compared by its index', async () => {
      const large = [`large.bin`, Buffer.alloc(2 ** 21, 'ab'), { method: 0 }];
      server.put('a.zip', zipOf([['info.csv', 'file,title\nlarge.bin,Large\n'], large]));
      const it = feed('a.zip');
      expect((await it.run()).changes).toMatchObject([{ metadata: { title: 'Large' } }]);
      expect((await it.run()).counts).toEqual({ records: 1, unchanged: 1 });
    });
  });

  onEachSetUp((environment) => {
    const library = new VendorLibrary();
    const servers = {};
    beforeAll(async () => {
      const feeds = {};
      for (const protocol of ['sftp', 'ftp', 'ftps']) {
        const { url, credentials } = (servers[protocol] = await VendorServer.start(protocol));
        const folder = { path: `${url}drop/`, metadata: `${url}drop/info.csv`, mirror: true };
        const sources = [`${url}list.csv`, `${url}more.zip`];
        feeds[`folder-${protocol}`] = { sources: folder, credentials };
        feeds[`records-${protocol}`] = { sources, files: `${url}files`, credentials };
      }
      await library.openWith(feeds, await environment());
    });
    const texts = async () => (await library.assets()).map(({ text }) => text);

    test.each(['sftp', 'ftp'])(
      'a folder over %s is fetched once, and a part of it retires nothing',
      async (protocol) => {
        const server = servers[protocol];
        library.feed = `folder-${protocol}`;
        server.put('drop/info.csv', 'file,title\nSpring/Grün.txt,Green\n');
        const [green, blue] = [
          server.put('drop/Spring/Grün.txt', 'green'),
          server.put('drop/b.txt', 'blue'),
        ];
        expect((await library.run()).counts).toEqual({ created: 2 });
        expect(await library.assets()).toMatchObject([
          { text: 'blue' },
          {
            text: 'green',
            path: expect.stringMatching(/^\/spring\//),
            metadata: { title: 'Green' },
          },
        ]);

        // Fetching this file would now fail.
        chmodSync(green, 0);
        server.put('drop/b.txt', 'cyan', LATER);
        expect((await library.run()).counts).toEqual({ replaced: 1, unchanged: 1 });
        chmodSync(path.dirname(green), 0o311);
        expect(await library.run()).toMatchObject({
          state: 'failed',
          error: expect.stringMatching(/Spring/),
        });
        expect(await texts()).toEqual(['cyan', 'green']);
        chmodSync(path.dirname(green), 0o755);
        rmSync(blue);
        expect((await library.run()).counts).toMatchObject({ retired: 1, unchanged: 1 });
      },
    );

    test.each(['sftp', 'ftps'])('records, their files and a ZIP come over %s', async (protocol) => {
      const server = servers[protocol];
      library.feed = `records-${protocol}`;
      server.put('list.csv', 'id,url\n1,x/a.txt\n');
      server.put('files/x/a.txt', 'first');
      server.put('more.zip', zipOf({ 'b.txt': 'zipped', 'c.txt': 'zipped too' }));
      expect((await library.run()).counts).toEqual({ created: 3 });
      expect((await library.run()).counts).toEqual({ unchanged: 3 });
      server.put('files/x/a.txt', 'other', LATER);
      expect((await library.run()).counts).toEqual({ replaced: 1, unchanged: 2 });
      expect(await texts()).toEqual(['other', 'zipped', 'zipped too']);
    });
  });
});
