import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import { hideAddresses } from '../../src/assets/access/hide-addresses.ts';
import { installedFile } from '../../src/platform/installation.ts';
import { ModuleRunner, whyModuleFails } from '../../src/processing/steps/module-runner.ts';
import { scene } from '../support/pictures.ts';
import { scratchFolder } from '../support/scratch.ts';

const example = (name) => readFileSync(installedFile(`examples/steps/${name}`), 'utf8');

function folderWith(files) {
  const folder = scratchFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

async function run(module, input) {
  const runner = new ModuleRunner({ module, memory: 2 ** 30, timeout: 60_000, parallelism: 1 });
  return runner.run(input).finally(() => runner.close());
}

test('the example works in a folder that has no packages', async () => {
  const folder = folderWith({
    'check.js': example('quality-check.js'),
    'photo.jpg': await scene().jpeg().toBuffer(),
  });
  expect(await whyModuleFails(`${folder}/check.js`)).toBeUndefined();
  const asset = { width: 900, height: 600 };
  const input = { asset, files: { preview: `${folder}/photo.jpg` }, options: {} };
  expect((await run(`${folder}/check.js`, input)).metadata.sharpness).toBeGreaterThan(20);
});

test('a module gets its own sharp, but the running Millrace', async () => {
  const folder = folderWith({
    'node_modules/sharp/index.js': `module.exports = 'its own';`,
    'node_modules/millrace/index.js': `throw new Error('another Millrace');`,
    'step.mjs': `import { defineStep } from 'millrace';
      import sharp from 'sharp';
      export default defineStep(() => ({ metadata: { sharp } }));`,
  });
  expect(await run(`${folder}/step.mjs`, {})).toEqual({ metadata: { sharp: 'its own' } });
});

test.each([
  ['is missing', {}, /does not exist, so put/],
  ['exports no step', { 'step.js': 'export const step = () => {};' }, /exports no step, so give/],
  ['needs a package', { 'step.js': `import 'yaml';` }, /so run `npm install yaml` in its folder/],
  ['throws', { 'step.js': `throw new Error('No key.\\nAt all.');` }, /\(No key\), so correct/],
  ['exits', { 'step.js': 'process.exit(3);' }, /\(the process ended with 3\), so check/],
  [
    'is taken for CommonJS',
    { 'step.js': example('quality-check.js'), 'package.json': '{ "type": "commonjs" }' },
    /so give it a name that ends in \.mjs/,
  ],
])('one sentence says that a module %s', async (_, files, expected) => {
  const module = `${folderWith(files)}/step.js`;
  const reason = await whyModuleFails(module);
  expect(reason).toMatch(expected);
  expect(reason.startsWith(`The module '${module}' `)).toBe(true);
  expect(hideAddresses({ role: 'contributor' }, reason)).not.toContain(path.dirname(module));
  expect(reason).toMatch(/^.+\.$/);
});

test('a module that never finishes loading is stopped', async () => {
  const module = `${folderWith({ 'step.mjs': 'for (;;);' })}/step.mjs`;
  expect(await whyModuleFails(module, { timeout: 1000 })).toMatch('took longer than 1 s');
});

test('a test of the example runs where Millrace is installed and sharp is not', async () => {
  const cwd = folderWith({
    'check.mjs': example('quality-check.js'),
    'photo.jpg': await scene({ width: 300 }).jpeg().toBuffer(),
    'test.mjs': `import { testStep } from 'millrace';
      import check from './check.mjs';
      console.log((await testStep(check, 'photo.jpg')).reject);`,
  });
  mkdirSync(`${cwd}/node_modules`);
  symlinkSync(installedFile('.'), `${cwd}/node_modules/millrace`);
  const args = ['--import', 'millrace/register', 'test.mjs'];
  expect((await promisify(execFile)(process.execPath, args, { cwd })).stdout).toMatch('300 × 200');
});

test('the example service starts in a folder that has no packages', async () => {
  const cwd = folderWith({ 'service.mjs': example('watermark-service.js') });
  const args = ['--import', installedFile('dist/src/processing/steps/register.js'), 'service.mjs'];
  const service = spawn(process.execPath, args, { cwd, env: { PORT: '0' } });
  const [said] = await Promise.race([once(service.stdout, 'data'), once(service, 'exit')]);
  service.kill();
  expect(String(said)).toMatch('Listening');
});
