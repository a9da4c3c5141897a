import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { readSettings } from '../../../src/platform/settings.ts';
import { loadConfig } from '../../../src/runtime/config/load-config.ts';
import { scratchFolder } from '../../support/scratch.ts';

const folder = scratchFolder();
const file = path.join(folder, 'millrace.yaml');

async function load(text, environment = {}) {
  writeFileSync(file, text);
  return (await loadConfig(file, environment)).sections;
}

test('an empty file, or an empty section, means the defaults', async () => {
  const defaults = await load('');
  expect(defaults.limits.fileSize).toBe(10 * 2 ** 30);
  expect(defaults.approval).toEqual([]);
  expect(defaults.heartbeatTimeout).toBe(3000);
  expect(await load('\ufefflimits:\r\n  # fileSize: 1GB\r\n')).toEqual(defaults);
});

test('tagging may be given by its type alone', async () => {
  expect((await load('tagging: none')).tagging).toEqual({ type: 'none' });
  expect(await load('tagging: local')).toEqual(await load(''));
  await expect(load('tagging: off')).rejects.toThrow(/tagging.*none/s);
});

test('paths are relative to the file, and variables stay one value', async () => {
  const config = await load('taxonomy: ./${NAME}', { NAME: 'a: [b].txt' });
  expect(config.taxonomy).toBe(path.join(folder, 'a: [b].txt'));
});

test.each(['>=lots', '>= 100 EUR', '>', '≥100', '1,5..3', '200..100', '5..2030-01', '<03/04/2030'])(
  'the range %j is refused, with its key',
  async (range) => {
    await expect(
      load(`approval: [{ when: { metadata: { price: "${range}" } }, approvers: 2 }]`),
    ).rejects.toThrow(/line 1: approval\[0\]\.when\.metadata\.price.*: .* Write /);
  },
);

test('codes in rules keep their digits', async () => {
  const { filing } = await load(
    'filing: [{ when: { metadata: { sku: [007, 1.10] } }, folder: /a }]',
  );
  expect(filing[0].when.metadata.sku).toEqual(['007', '1.10']);
});

test.each([
  ['limits:\n  fileSize: huge', /line 2: limits\.fileSize: expected a size/],
  ['\nfetch:\n  allowhosts: [a]', /line 3: fetch: .*"allowhosts"/],
  ['steps: { tag: { delay: 5 } }', /steps\.tag\.delay: expected a duration with its unit/],
  ['taxonomy: ${ABSENT}', /line 1: the variable ABSENT is not set/],
  ['limits: {}\nlimits: {}', /unique at line 2/],
  ['approval:\n  - when:\n    auto: true', /approval\[0\]\.when/],
  ['approval: [{ auto: true, approvers: 2 }]', /either `auto: true`, a number/],
  ['renditions: { Big One: { width: 9 } }', /lower-case letters/],
])('%j is refused with the file, the place and the cause', async (text, cause) => {
  const failure = await load(text).catch((error) => error.message);
  expect(failure).toContain(file);
  expect(failure).toMatch(cause);
});

test.each(['mysecret1', 'whsec_abc', 'whsec_'])('%s is refused as a secret', async (secret) => {
  await expect(
    load(`events: { crm: { url: "https://crm.example", secret: ${secret} } }`),
  ).rejects.toThrow(/events\.crm\.secret: expected whsec_.*openssl/);
  expect(() => readSettings({ MILLRACE_WEBHOOK_SECRET: secret })).toThrow(
    /MILLRACE_WEBHOOK_SECRET: expected whsec_/,
  );
});
