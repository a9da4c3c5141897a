import { spawnSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { installedFile } from '../../src/platform/installation.ts';

test('the command line loads no heavy library before it runs a command', () => {
  const { stdout, stderr } = spawnSync(
    process.execPath,
    [installedFile('bin/millrace.js'), '--help'],
    {
      env: { ...process.env, NODE_DEBUG: 'esm' },
      encoding: 'utf8',
      maxBuffer: 2 ** 28,
    },
  );
  expect(stdout).toContain('Usage: millrace');
  expect(stdout).toMatch(/^Bring assets in:\n +upload /m);
  expect(stdout).not.toMatch(/^Commands:/m);
  const loaded = new Set(stderr.match(/(?<=node_modules\/)[@\w-]+/g));
  expect(loaded).toContain('commander');
  const heavy = ['@aws-sdk', '@temporalio', 'fastify', 'kysely', 'luxon', 'sharp', 'undici', 'zod'];
  expect(heavy.filter((name) => loaded.has(name))).toEqual([]);
});
