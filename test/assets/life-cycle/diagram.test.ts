import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { beforeChange } from '../../../src/assets/life-cycle/events/undo.ts';
import { emptyState } from '../../../src/assets/life-cycle/load.ts';
import { transition } from '../../../src/assets/life-cycle/transition.ts';
import { newestOf } from '../../../src/assets/records/state.ts';
import { Refusal } from '../../../src/platform/errors.ts';
import { installedFile } from '../../../src/platform/installation.ts';
import { loadTaxonomy } from '../../../src/processing/taxonomy/load-taxonomy.ts';
import { configSchema } from '../../../src/runtime/config/schema.ts';

const rules = {
  config: { ...configSchema('.').parse({}), taxonomy: await loadTaxonomy(undefined) },
};
const NOBODY = [
  'externalId',
  'incoming',
  'liveRevision',
  'proposedRevision',
  'proposedBy',
  'withdrawal',
  'path',
  'tagEdits',
  'allowedFolders',
  'placement',
  'deletedAt',
  'retiredAt',
  'expiredAt',
  'heldAt',
  'mostAsked',
];
const NEW_ASSET = {
  ...Object.fromEntries(NOBODY.map((column) => [column, null])),
  ...{ id: 'a', space: '', arrivals: 1, arrival: 1, revisions: 0, edits: {}, uploadedBy: 'sender' },
};
const person = (name, role) => ({ actor: name, caller: { name, role, folders: null, groups: [] } });
const FOUND = { type: 'text/plain', derived: { processedAt: '2030' } };
let count = 0;

/** Every event that can come next, under the name that the diagram has for it. */
function eventsFor(state) {
  const { version, steps } = newestOf(state);
  const { arrival } = version;
  const step = steps.find(({ state: its, name }) => its !== 'done' && name !== 'approve')?.name;
  const send = (sha256) => ({
    type: 'receive',
    delivery: { blob: { sha256, bytes: 1 }, metadata: { title: ++count } },
    batchId: 'b',
  });
  const edit = { type: 'edit', edit: { set: { credit: `Credit ${++count}` }, revert: [] } };
  const vote = (decision) => ({
    type: 'decide',
    vote: { decision, approver: 'judge', route: 'api', groups: [] },
  });
  const atWork = step
    ? [
        ['step', { type: 'finishStep', arrival, step, result: { found: FOUND } }],
        ['failure', { type: 'failStep', arrival, step, reason: 'It broke.' }],
      ]
    : [['steps done', { type: 'reachReview' }]];
  return [
    ...(version.runState === 'working' ? atWork : []),
    ['new file', send(`file ${++count}`), { actor: 'sender' }],
    ['change', send(version.sha256), { actor: 'sender' }],
    ['change', edit, person('sender', 'contributor')],
    ['change', edit, person('other', 'contributor')],
    ["approver's change", edit, person('judge', 'approver')],
    ...['approve', 'reject'].map((decision) => [
      decision,
      vote(decision),
      person('judge', 'approver'),
    ]),
    ...['withdraw', 'reopen', 'retry', 'cancel', 'reprocess'].map((type) => [
      type,
      { type, comment: null },
    ]),
  ];
}

/** The transitions between statuses, from every kind of state that events can reach. */
function explore() {
  const next = (state, event, by = { actor: 'admin' }) =>
    transition(state, event, rules, { now: new Date(++count).toISOString(), ...by }).state;
  const kindOf = (state) => {
    const { asset, version, steps } = newestOf(state);
    const { live, proposed } = beforeChange(state);
    const isLiveFile = state.snapshot?.arrival === asset.arrival;
    return JSON.stringify([
      version.status,
      version.runState,
      steps.map((step) => step.state),
      !live,
      !proposed,
      isLiveFile,
      asset.proposedBy,
    ]);
  };
  const first = next(
    emptyState(NEW_ASSET),
    { type: 'receive', delivery: { name: 'a.txt', blob: { sha256: 'first', bytes: 1 } } },
    { actor: 'sender' },
  );
  const [states, arrows] = [new Map([[kindOf(first), first]]), new Map()];
  for (const state of states.values()) {
    const untouched = structuredClone(state);
    for (const [name, event, by] of eventsFor(state)) {
      try {
        const after = next(state, event, by);
        if (!states.has(kindOf(after))) states.set(kindOf(after), after);
        const arrow = `${state.asset.status} --> ${after.asset.status}`;
        if (state.asset.status !== after.asset.status)
          arrows.set(arrow, new Set(arrows.get(arrow)).add(name));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    }
    expect(state).toEqual(untouched);
  }
  return [...arrows].map(([arrow, names]) => `${arrow}: ${[...names].sort().join(', ')}`).sort();
}

test('the diagram in the manual has exactly the transitions that the code makes, and those alter no input', () => {
  const page = readFileSync(installedFile('docs/life-cycle.md'), 'utf8');
  const drawn = [...page.matchAll(/^ +(\w+ --> \w+): (.+)$/gm)].map(
    ([, arrow, names]) => `${arrow}: ${names.split(', ').sort().join(', ')}`,
  );
  expect(drawn.sort()).toEqual(explore());
});
