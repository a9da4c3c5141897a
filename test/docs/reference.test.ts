import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@jest/globals';
import { installedFile } from '../../src/platform/installation.ts';

// Jest cannot load the server, one of whose plugins requires an ES module.
const generator = pathToFileURL(installedFile('dist/scripts/reference/pages.js'));
const script = `import { referencePages } from ${JSON.stringify(generator)};
  console.log(JSON.stringify(await referencePages()));`;
const pages = JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', script]));

test.each(Object.keys(pages))('%s is current. If not, run `npm run reference`', (file) => {
  expect(readFileSync(installedFile(file), 'utf8')).toBe(pages[file]);
});

test.each([
  '| `MILLRACE_PORT` | integer | `8470` |',
  '| `limits.fileSize` | size | `10GB` |',
  '| `heartbeatTimeout` | duration | `3s` |',
  '| `media.parallelism` | integer | one for each core |',
  '| `steps.enrich.parallelism` | integer | one for each core, plus 1 |',
  '| `delivery.parallelism` | integer | one for each core |',
  '| `feeds.NAME.sources` | one or a list: mapping | required |',
  '| `feeds.NAME.sources[].watch` | boolean | `false` |',
  '| `publish.NAME.maxAge` | duration | `5m` | (`s3`) How long',
])('the settings have the row %s', (row) => {
  expect(pages['docs/reference/settings.md']).toContain(row);
});
