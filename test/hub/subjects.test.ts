import { expect, test } from '@jest/globals';
import { isAffected } from '../../src/hub/api/subjects.ts';

const KEYS = {
  session: ['/auth/session'],
  tagging: ['/api/tagging'],
  users: ['/api/users'],
  library: ['library', '/api/assets?limit=60'],
  inCollection: ['library', '/api/assets?limit=60&collection=a'],
  trail: ['/api/assets/a/audit?order=newest'],
  collections: ['/api/collections'],
  shares: ['/api/shares'],
  queue: ['/api/queue'],
  unknown: ['/api/something-new'],
};

test.each([
  ['assets', ['library', 'inCollection', 'trail', 'collections', 'shares', 'queue', 'unknown']],
  ['accounts', ['session', 'users']],
  ['collections', ['inCollection', 'trail', 'collections', 'shares']],
  ['shares', ['trail', 'shares']],
  ['queue', ['queue']],
])('a change to %s reloads only %j', (subject, names) => {
  expect(Object.keys(KEYS).filter((name) => isAffected(subject, KEYS[name]))).toEqual(names);
});
