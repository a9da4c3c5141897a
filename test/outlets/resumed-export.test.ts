import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { onEachSetUp } from '../support/backends.ts';
import { Library } from '../support/library.ts';

onEachSetUp((environment) => {
  const library = new Library();

  test('a resumed export removes its own copies of what has been held since', async () => {
    await library.open({}, await environment());
    const url = await library.app.listen({ host: '127.0.0.1', port: 0 });
    const env = { ...process.env, MILLRACE_URL: url, MILLRACE_TOKEN: library.tokens.admin };
    const to = path.join(library.folder, 'export');
    const command = ['bin/millrace.js', 'export', to, '--status', 'approved'];
    const resume = async () => (await promisify(execFile)('node', command, { env })).stderr;
    const hold = ({ id }) => library.post('admin', `/assets/${id}/hold`, { reason: 'A claim' });
    const assets = [];
    for (const name of ['first.txt', 'changed.txt', 'second.txt', 'kept.txt'])
      assets.push(await library.approved(name, randomUUID()));
    const [first, changed, second] = assets;
    const files = () => readdirSync(path.dirname(to + first.path)).sort();
    await resume();

    writeFileSync(to + changed.path, "Someone's own work");
    for (const asset of [first, changed]) await hold(asset);
    expect(await resume()).toMatch(/on hold.*removed.*first\.txt[^]*on hold.*changed\.txt/);
    expect(files()).not.toContain('first.txt');

    // As if the last run had been interrupted.
    renameSync(path.join(to, 'millrace-manifest.jsonl'), path.join(to, '.manifest.part'));
    await hold(second);
    await resume();
    expect(files()).toEqual(['changed.txt', 'changed.xmp', 'kept.txt', 'kept.xmp']);
  }, 120_000);
});
