import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@jest/globals';
import { installedFile } from '../../../src/platform/installation.ts';
import { scratchFolder } from '../../support/scratch.ts';

test('two processes can open a new SQLite catalog at the same moment', async () => {
  const script = `import { sqliteEngine } from '${pathToFileURL(installedFile('dist/src/storage/catalog/sqlite.js'))}';
    process.on('message', (file) => {
      try {
        sqliteEngine(file);
        process.send('opened');
      } catch (error) {
        process.send(error.message);
      }
    });`;
  const stdio = ['ignore', 'ignore', 'inherit', 'ipc'];
  const children = [1, 2].map(() =>
    spawn(process.execPath, ['--input-type=module', '-e', script], { stdio }),
  );
  const [folder, answers] = [scratchFolder(), new Set()];
  for (let round = 0; round < 50; round++) {
    const replies = children.map((child) => once(child, 'message'));
    for (const child of children) child.send(path.join(folder, `${round}.db`));
    for (const [answer] of await Promise.all(replies)) answers.add(answer);
  }
  for (const child of children) child.kill();
  expect([...answers]).toEqual(['opened']);
});
