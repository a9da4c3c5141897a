import { expect, test } from '@jest/globals';
import { conditionSchema } from '../../../src/processing/rules/condition.ts';
import { unmetParts } from '../../../src/processing/rules/explain.ts';

const facts = {
  name: 'a.gif',
  type: 'image/gif',
  metadata: { price: '$150', brand: 'Fernhill' },
  measures: { width: 640, height: 480 },
};

test.each([
  [{ metadata: { width: '>=1000' } }, '1000 pixels wide or more is required, and this is 640.'],
  [{ metadata: { Height: '500..900' } }, '500 to 900 pixels high is required, and this is 480.'],
  [{ metadata: { width: '<600' } }, 'Less than 600 pixels wide is required, and this is 640.'],
  [{ metadata: { price: '<=200' } }, 'A price of 200 or less is required, and this is $150.'],
  [
    { metadata: { brand: ['Acme', 'North*'] } },
    'A brand of Acme or North* is required, and this is Fernhill.',
  ],
  [
    { type: ['image/jpeg', 'image/png'], name: '*.gif' },
    'The type image/jpeg or image/png is required, and this is image/gif.',
  ],
  [{ term: 'Kayak' }, 'The term Kayak is required, and this has none.'],
])('%j', (condition, sentence) => {
  expect(unmetParts(conditionSchema.parse(condition), facts)).toEqual([sentence]);
});
