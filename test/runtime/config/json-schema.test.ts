import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import Ajv from 'ajv';
import { parse } from 'yaml';
import { installedFile } from '../../../src/platform/installation.ts';
import { configJsonSchema } from '../../../src/runtime/config/json-schema.ts';
import { loadConfig } from '../../../src/runtime/config/load-config.ts';
import { scratchFolder } from '../../support/scratch.ts';

const schema = configJsonSchema();
const validate = new Ajv({ strict: false, validateFormats: false }).compile(schema);
const problemsOf = (yaml) =>
  validate(parse(yaml)) ? [] : validate.errors.map((it) => `${it.instancePath} ${it.message}`);

test('the schema takes every configuration in the docs, and refuses a misspelt key', () => {
  const pages = readdirSync(installedFile('docs')).filter((name) => name.endsWith('.md'));
  const examples = pages
    .flatMap((page) => [
      ...readFileSync(installedFile(`docs/${page}`), 'utf8').matchAll(/```yaml\n(.*?)```/gs),
    ])
    .map(([, yaml]) => yaml)
    // An example of another file names that file in its first line.
    .filter((yaml) => !/^# (?!millrace)[\w.-]+\.ya?ml\n/.test(yaml));
  expect(examples.length).toBeGreaterThan(20);
  expect(examples.flatMap(problemsOf)).toEqual([]);
  expect(problemsOf('renditions: { shop: { widht: 100 } }')).not.toEqual([]);
  expect(problemsOf('rendition: { shop: { width: 100 } }')).not.toEqual([]);
});

test('editors get the meaning of a setting, also of one that has a short form', () => {
  const { sources } = schema.properties.feeds.additionalProperties.properties;
  expect(sources.description).toMatch(/^Where the records/);
  expect(schema.properties.tagging.description).toMatch(/^The model that tags/);
  expect(problemsOf('feeds: { a: { sources: a.csv, obsolete: { field: b, values: c } } }')).toEqual(
    [],
  );
});

test('`millrace init` writes the defaults with a link to the schema, and overwrites nothing', async () => {
  const cwd = scratchFolder();
  const init = () =>
    spawnSync(process.execPath, [installedFile('bin/millrace.js'), 'init'], { cwd });
  expect([init().status, init().status]).toEqual([0, 1]);
  const file = path.join(cwd, 'millrace.yaml');
  const text = readFileSync(file, 'utf8');
  expect(JSON.parse(readFileSync(path.join(cwd, /\$schema=(.*)/.exec(text)[1]))).title).toBe(
    'millrace.yaml',
  );
  expect((await loadConfig(file)).sections).toEqual((await loadConfig(undefined)).sections);
  expect(problemsOf(text.replace(/^# (?=\w+:$| |taxonomy)/gm, ''))).toEqual([]);
});
