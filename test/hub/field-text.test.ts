import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { textOf, valueOf } from '../../src/hub/assets/field-text.ts';

test('saving a field untouched leaves its value as it was', () => {
  const text = fc.stringMatching(/^[\w,]([\w, ]*[\w,])?$/);
  const value = fc.oneof(text, fc.integer(), fc.boolean(), fc.array(text), fc.array(fc.integer()));
  fc.assert(
    fc.property(value, (it) => void expect(valueOf(textOf(it), it)).toEqual(it)),
    { seed: 1 },
  );
});

test('text that looks like a number stays text', () => {
  expect(valueOf('1.10', 'A title')).toBe('1.10');
  expect(valueOf('007', undefined)).toBe('007');
});
