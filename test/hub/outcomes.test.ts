import { expect, test } from '@jest/globals';
import { outcomeOfApproval, outcomeOfEdit } from '../../src/hub/assets/outcomes.ts';

const approved = {
  status: 'approved',
  availability: 'public',
  revision: 1,
  review: 1,
  live: { revision: 1 },
  proposal: null,
  editVoids: [],
};

test.each([
  [
    'is live under an embargo',
    { availability: 'embargoed', revision: 2, live: { revision: 2 } },
    'viewers do not get an asset that is embargoed',
  ],
  ['needs a step to run', { status: 'processing', revision: 2 }, 'until it has been processed'],
  ['is hidden from its own author', { proposal: { isRejected: false } }, 'until it is approved'],
  ['is to a rejected file', { revision: 2, proposal: { isRejected: true } }, 'It stays rejected'],
])('viewers are not said to have an edit that %s', (_, after, outcome) => {
  expect(outcomeOfEdit(approved, { ...approved, ...after })).toContain(outcome);
});

test('an edit that changed nothing is not said to be saved', () => {
  expect(outcomeOfEdit(approved, approved)).toContain('nothing has changed');
});

test('an approval that has yet to be judged is not claimed', () => {
  expect(outcomeOfApproval('2 assets', [approved, { status: 'processing' }])).toMatch(
    /^Your approval of 2 assets is noted/,
  );
});
