import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { readOwnFile } from '../../../src/runtime/config/own-file.ts';
import { RulesInForce } from '../../../src/runtime/config/rules-in-force.ts';
import { Library } from '../../support/library.ts';

const library = new Library();

test('a process that started with no file finds relative paths once it has one', async () => {
  await library.open({ publish: { site: { type: 'folder', path: './public' } } });
  const file = path.join(library.folder, 'later.yaml');
  const started = async () => new RulesInForce({ ...(await readOwnFile()), file, exists: false });
  const [without, later] = [await started(), await started()];
  await without.refresh(library.services.catalog.db);
  writeFileSync(file, '');
  await later.refresh(library.services.catalog.db);
  expect([...without.lacks.keys()]).toEqual(['publish.site']);
  expect([...later.lacks.keys()]).toEqual([]);
});
