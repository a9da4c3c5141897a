import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { PermanentError } from '../../src/errors.ts';
import { loadTaxonomy } from '../../src/taxonomy/load-taxonomy.ts';
import { wordsFor } from '../../src/taxonomy/taxonomy.ts';
import { scratchFolder } from '../support/scratch.ts';

const folder = scratchFolder();

function load(name, content) {
  writeFileSync(path.join(folder, name), content);
  return loadTaxonomy(path.join(folder, name));
}

const pathsIn = (taxonomy) => taxonomy.terms.map((term) => term.path);

test.each([
  ['paths.txt', 'Boats > Kayak\nCafé\n'],
  ['SAVED.TXT', '\ufeff# Ours\r\n\r\nBoats\r\n  boats>Kayak  \r\n\t\r\nCafe\u0301'],
  ['no-extension', ' Boats > Kayak\r Café'],
  ['google.txt', '# Version: 1\n1 - Boats\n3237 - Boats > Kayak\n8 - Café'],
  ['shopify.txt', 'gid://shopify/Category/a-1   : Boats > Kayak\ngid://shopify/Category/b : Café'],
  ['maps.yaml', 'Boats:\n  Kayak:\nCafé: ~'],
  ['lists.yml', '- Boats: [Kayak]\n- Café'],
  ['paths.yaml', 'terms:\n  - Boats > Kayak\n  - Café'],
  ['records.yaml', '- name: Boats\n  children:\n    - Name: Kayak\n- name: Café'],
])('%s gives the same three terms', async (name, content) => {
  expect(pathsIn(await load(name, content))).toEqual(['Boats', 'Boats > Kayak', 'Café']);
});

test.each([
  'Kayak: { synonyms: [canoe, sit-on-top] }',
  'Kayak:\n  Synonyms: canoe, sit-on-top',
  '- { name: Kayak, synonyms: [canoe, sit-on-top] }',
])('synonyms are read from %j', async (content) => {
  const { terms } = await load('synonyms.yaml', content);
  expect(terms).toMatchObject([{ path: 'Kayak', synonyms: ['canoe', 'sit-on-top'] }]);
});

test('names stay as written, even like a number, an id or a field', async () => {
  expect(pathsIn(await load('a.yaml', '[007, 1.10, true]'))).toEqual(['007', '1.10', 'true']);
  expect(pathsIn(await load('a.txt', '1990 - 1999'))).toEqual(['1990 - 1999']);
  expect(pathsIn(await load('a.yaml', 'People:\n  Children:'))).toContain('People > Children');
});

describe('a fault is permanent, and names the file and the line', () => {
  test.each([
    ['twice.txt', 'Boats\n\nboats', /twice\.txt, line 3: "boats" is already on line 1/],
    ['blank.txt', 'A\nA > > C', /line 2: .* no name/],
    ['indented.txt', 'Boats\n\tKayak', /line 2: "Kayak" is indented/],
    ['columns.txt', 'Boats\tKayak', /line 1: .* tabs/],
    ['empty.txt', '# nothing\n', /no terms/],
    ['latin1.txt', Buffer.from('Café', 'latin1'), /Save it as UTF-8/],
    ['utf16.txt', Buffer.from('\ufeffBoats', 'utf16le'), /Save it as UTF-8/],
    ['twice.yaml', 'A:\n  B:\n  B:', /line 3: "A > B" is already on line 2/],
    ['syntax.yaml', 'A:\n\tB:', /syntax\.yaml, line 2/],
    ['unclear.yaml', 'A:\n  Kayak: canoe', /line 2: "canoe" could be a term or a synonym/],
    ['field.yaml', '- name: A\n  synonym: b', /line 2: "synonym" is not a field/],
    ['cycle.yaml', 'A: &a\n  B: *a', /line 2: expected a name/],
    ['terms.xlsx', 'PK', /terms\.xlsx is in a format that cannot be read/],
  ])('%s', async (name, content, message) => {
    const loading = load(name, content);
    await expect(loading).rejects.toThrow(message);
    await expect(loading).rejects.toThrow(PermanentError);
  });

  test('a missing file', async () => {
    await expect(loadTaxonomy(path.join(folder, 'no.txt'))).rejects.toThrow(/no\.txt.*ENOENT/);
  });
});

test('each word of the starter taxonomy means exactly one term', async () => {
  const starter = await loadTaxonomy(undefined);
  expect(starter.terms.length).toBeGreaterThan(100);
  for (const term of starter.terms) {
    for (const word of wordsFor(term)) expect(starter.find(word)).toEqual([term]);
  }
});
