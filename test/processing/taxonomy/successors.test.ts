import { expect, test } from '@jest/globals';
import { successorsOf } from '../../../src/processing/taxonomy/successors.ts';
import { Taxonomy } from '../../../src/processing/taxonomy/taxonomy.ts';

const taxonomyOf = (text) =>
  new Taxonomy(
    text.split(', ').map((term) => {
      const [path, ...synonyms] = term.split('=');
      return { levels: path.split('>'), synonyms };
    }),
  );

test.each([
  ['moved', 'A>x, B>y', 'A>z, B>y, B>x', { 'A > x': 'B > x' }],
  ['renamed', 'A>x, A>y', 'A>z, A>y', { 'A > x': 'A > z' }],
  ['two renamed at once', 'A>x, A>y', 'A>v, A>w', {}],
  [
    'two renamed, with the old name as a synonym',
    'A>x, A>y, A>u',
    'A>v=y, A>w, A>t',
    { 'A > y': 'A > v' },
  ],
  ['a renamed parent', 'A>x, B>x', 'C>x, B>x', { A: 'C', 'A > x': 'C > x' }],
  ['moved to two places', 'A>x, A>k, B>k, C>k', 'A>k, B>k, B>x, C>k, C>x', {}],
  ['in another letter case', 'A>x', 'A>X', { 'A > x': 'A > X' }],
  ['removed', 'A>x, A>y', 'A>y', {}],
])('a term that is %s', (_, before, after, expected) => {
  expect(Object.fromEntries(successorsOf(taxonomyOf(before), taxonomyOf(after)))).toEqual(expected);
});
