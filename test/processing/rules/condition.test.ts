import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { conditionSchema, matches } from '../../../src/processing/rules/condition.ts';
import { fitsPattern } from '../../../src/processing/rules/wildcard.ts';

const facts = {
  name: 'Cafe\u0301 (1).JPG',
  type: 'image/jpeg',
  folder: '/northwater/spring-sale/boats',
  terms: ['Boats > Kayak > Sea kayak'],
  metadata: { Brand: 'Straße', year: 2030, final: 'TRUE', keywords: ['lake', 'red'], note: ' ' },
};

test.each([
  [{}, true],
  [{ name: 'CAFÉ (?).jpg' }, true],
  [{ name: 'caf? *' }, true],
  [{ name: 'café' }, false],
  [{ type: ['video/*', 'image/*'] }, true],
  [{ type: 'image/*', name: '*.png' }, false],
  [{ folder: '/' }, true],
  [{ folder: 'Northwater/Spring Sale/' }, true],
  [{ folder: '/*/Spring S*' }, true],
  [{ folder: '/north' }, false],
  [{ folder: '/*/boats' }, false],
  [{ folder: '/northwater/spring-sale/boats/*' }, false],
  [{ term: 'boats>kayak' }, true],
  [{ term: 'Kayak' }, true],
  [{ term: 'Boat' }, false],
  [{ term: 'Boats > Sea kayak' }, false],
  [{ metadata: { brand: 'STRASSE', year: '2030', final: true } }, true],
  [{ metadata: { year: [2029, 2030], keywords: 'red' } }, true],
  [{ metadata: { year: 2030, keywords: 'blue' } }, false],
  [{ metadata: { note: '*' } }, false],
  [{ metadata: { constructor: '*' } }, false],
])('%j is %s', (when, expected) => {
  expect(matches(conditionSchema.parse(when), facts)).toBe(expected);
});

test('what is unknown matches nothing, and no condition matches everything', () => {
  const bare = { name: 'a', type: null, metadata: {} };
  for (const when of [{ type: '*' }, { folder: '/' }, { term: '*' }]) {
    expect(matches(conditionSchema.parse(when), bare)).toBe(false);
  }
  expect(matches(undefined, bare)).toBe(true);
});

test.each([{ nmae: 'a' }, { name: [] }, { name: '' }, { metadata: { a: null } }])(
  '%j is refused',
  (when) => expect(conditionSchema.safeParse(when).success).toBe(false),
);

test.each([
  ['>=100', 100, true],
  ['>=100', '99.5', false],
  ['> 100', ['7', '1000'], true],
  ['=<-1', -2, true],
  ['<100', 'cheap', false],
  ['<100', '', false],
  ['10..20', 20, true],
  ['..20', 21, false],
  ['2030-01..2030-03', '2030-03-31T23:00Z', true],
  ['>2030', '14 Mar 2030', false],
  ['<none>', '<None>', true],
  ['1, 2, 3...', '1, 2, 3...', true],
  ['../*', '../a', true],
])('the pattern %j and the value %j give %s', (pattern, price, expected) => {
  const when = conditionSchema.parse({ metadata: { price: pattern } });
  expect(matches(when, { ...facts, metadata: { price } })).toBe(expected);
});

test('wildcards agree with a regular expression', () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  fc.assert(
    fc.property(text('a', '😀', '*', '?'), text('a', '😀', '*', '\n'), (pattern, value) => {
      const source = pattern.replaceAll('?', '.').replaceAll('*', '.*');
      return fitsPattern(pattern, value) === new RegExp(`^${source}$`, 'su').test(value);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test('a pattern that would stall a regular expression gets its answer', () => {
  expect(fitsPattern(`${'*a'.repeat(50)}b`, 'a'.repeat(10_000))).toBe(false);
});
