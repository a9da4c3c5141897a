import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { onEachSetUp } from '../../support/backends.ts';
import { jsonLines } from '../../support/feeds.ts';
import { startFileServer } from '../../support/file-server.ts';
import { picture } from '../../support/pictures.ts';
import { ServedLibrary } from '../../support/served-library.ts';

let answer;
const vendor = await startFileServer((_, response) => {
  const disposition = `attachment; filename="x.jpg"; filename*=UTF-8''R%C3%B8d%20kajakk.jpg`;
  response.writeHead(200, { 'content-type': 'image/jpeg', 'content-disposition': disposition });
  response.end(answer);
});
afterAll(() => vendor.close());
const [first, second] = [await picture(), await picture({ color: 'teal' })];

onEachSetUp((environment) => {
  const millrace = new ServedLibrary();
  beforeAll(async () => {
    const feeds = {
      vendor: { sources: ['a.jsonl'], approval: 'auto', folder: 'shop' },
      drop: { sources: ['drop.csv'], files: '.', ignore: ['exported'] },
    };
    const publish = { site: { type: 'folder', path: 'site' } };
    await millrace.start({ config: { feeds, publish }, env: await environment() });
  });

  async function run(hash, body) {
    answer = body;
    const records = [{ id: 1, url: `${vendor.url}/uc?id=1`, hash }];
    writeFileSync(path.join(millrace.folder, 'a.jsonl'), jsonLines(records));
    const { stdout } = await millrace.cli(['import', 'vendor', '--wait', '--json']);
    return { ...JSON.parse(stdout), asset: (await millrace.get('/assets?feed=vendor')).items[0] };
  }

  test('a replaced file with no hash is a new version, and a copy of it is none', async () => {
    let runs = 0;
    async function importFile(content) {
      writeFileSync(path.join(millrace.folder, 'dropped.jpg'), content);
      writeFileSync(
        path.join(millrace.folder, 'drop.csv'),
        `id,url,exported\n1,dropped.jpg,${runs++}\n`,
      );
      await millrace.cli(['import', 'drop', '--wait']);
      return (await millrace.get('/assets?feed=drop')).items[0];
    }
    const asset = await importFile(first);
    await millrace.cli(['approve', asset.id]);
    expect(await importFile(first)).toMatchObject({ version: 1, status: 'approved' });
    expect(await importFile(second)).toMatchObject({ version: 2, status: 'awaiting_approval' });
  });

  test('a sign-in page never replaces a picture, nor does a rule approve another kind of file', async () => {
    const { asset } = await run('1', first);
    expect(asset).toMatchObject({ name: 'Rød kajakk.jpg', status: 'approved' });
    const published = () => readFileSync(path.join(millrace.folder, 'site', asset.path));
    await millrace.until('the first version to be published', published);

    const refused = await run('2', '<html><title>Sign in</title></html>');
    expect(refused).toMatchObject({
      counts: { failed: 1 },
      asset: { version: 1, status: 'approved' },
    });
    expect((await millrace.cli(['imports', 'report', refused.id])).stdout).toMatch(
      /web page.*Sign in/,
    );
    expect(published()).toEqual(first);

    expect(await run('2', second)).toMatchObject({
      counts: { replaced: 1 },
      asset: { version: 2, status: 'approved' },
    });
    expect((await run('3', '%PDF-1.4\n%%EOF')).asset).toMatchObject({
      status: 'awaiting_approval',
      live: { version: 2 },
    });
  });

  test("a webhook's own name stands, and its error body fails the asset", async () => {
    answer = '{"error":"expired"}';
    const asset = await millrace.announce({ url: `${vendor.url}/a.jpg`, name: 'a.jpg' });
    expect((await millrace.when(asset, 'failed')).error).toMatch(/JSON.*expired/);
    answer = first;
    await millrace.post(`/assets/${asset.id}/retry`);
    expect((await millrace.when(asset, 'awaiting_approval')).name).toBe('a.jpg');
  });

  test('an empty answer fails the asset, whatever its name', async () => {
    answer = '';
    const asset = await millrace.announce({ url: `${vendor.url}/a.csv` });
    expect((await millrace.when(asset, 'failed')).error).toMatch('is empty');
  });
});
