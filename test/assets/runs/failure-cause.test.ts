import { expect, test } from '@jest/globals';
import { causeOf } from '../../../src/assets/steps/failure-cause.ts';

test.each([
  (name) => `https://vendor.example/${encodeURI(name)} answered 404.`,
  (name) => `The file '/mnt/drop/${name}' does not exist.`,
  (name) => `ENOSPC: no space left on device, rename '/srv/.staging/${name}' -> '/srv/${name}'`,
  (name) => `EPERM: not permitted, open 'D:\\site\\${name}'. Clear the way.`,
])('failures that differ only in their file have one cause: %#', (failureOf) => {
  const causes = ['a.jpg', 'red kayak.jpg', "o'neill.jpg"].map((name) => causeOf(failureOf(name)));
  expect(new Set(causes).size).toBe(1);
});

test('failures of one file that differ in kind have different causes', () => {
  expect(causeOf("ENOSPC: open '/srv/a.jpg'")).not.toBe(causeOf("EACCES: open '/srv/a.jpg'"));
});
