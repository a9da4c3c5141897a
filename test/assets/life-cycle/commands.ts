import fc from 'fast-check';
import { PEOPLE, Unspecified } from './model.ts';
import {
  act,
  applyRules,
  edit,
  job,
  passTime,
  renameFolder,
  runImport,
  sendVersion,
  share,
  teach,
  undo,
  upload,
} from './operations.ts';
import { FILES } from './story.ts';

/** These run as workflows, so the pipeline's work is done before them and after them. */
const LONG_WORK = [job, renameFolder, runImport, undo, applyRules];

class Command {
  /** `ending` says whether the pipeline then `works`, `waits`, or `fails` at `enrich`. */
  constructor(operation, input, ending) {
    Object.assign(this, { operation, input, ending, isLong: LONG_WORK.includes(operation) });
  }

  #apply(model) {
    if (this.isLong) model.settle();
    return this.operation(model, this.input);
  }

  /** Tries the operation on a copy of the model, to see whether its outcome is specified. */
  check(model) {
    try {
      this.#apply(Object.assign(new model.constructor(), structuredClone({ ...model })));
      return true;
    } catch (error) {
      if (error instanceof Unspecified) return false;
      throw error;
    }
  }

  async run(model, story) {
    const { who, what, perform } = this.#apply(model);
    const ending = this.isLong || model.mustSettle ? 'works' : this.ending;
    story.log.push({ kind: String(this), what: `${what}; the pipeline ${ending}` });
    if (this.isLong && !story.isSettled) await story.library.settle();
    await perform(story);
    if (ending !== 'waits') model.settle({ fails: ending === 'fails' });
    if (ending === 'works') await story.library.settle();
    if (ending === 'fails') await story.library.settleFailing('enrich');
    story.isSettled = ending !== 'waits';
    await story.identify(model);
    await story.compare(model, who);
  }

  toString() {
    return this.operation === act ? this.input.action : this.operation.name;
  }
}

/** Unlike fast-check's own choices, this favours no value, so that the weights hold. */
const oneOf = (...values) => fc.noBias(fc.constantFrom(...values));
const below = (count) => fc.noBias(fc.nat(count - 1));
const sometimes = (oneIn) => below(oneIn).map((drawn) => drawn === 1);

const anyone = oneOf(...Object.keys(PEOPLE));
const mostlyApprovers = oneOf(
  'admin',
  'legal',
  'brand',
  'counsel',
  'admin',
  'legal',
  'brand',
  'agency',
);
const file = below(FILES);
const shelf = oneOf('a', 'b', 'c');
const folder = oneOf('a', 'b', 'c', 'd', 'e');
const title = below(50).map((number) => `Title ${number}`);
const ticks = oneOf(2, 1, 0, 3);
const only = (field, value) => fc.record({ [field]: value });
const picks = { asset: below(60), person: below(420), isAnyone: sometimes(6) };

const change = fc.noBias(
  fc.oneof(
    fc.constant({}),
    only('title', title),
    only('file', file),
    fc.record({ title, file, shelf }),
    only('shelf', shelf),
    only('expiresAt', oneOf(null, 2, 0)),
    only('isObsolete', oneOf(false, true)),
  ),
);
const set = fc.noBias(
  fc.oneof(
    { weight: 4, arbitrary: only('title', title) },
    { weight: 2, arbitrary: only('shelf', shelf) },
    only('expiresAt', fc.option(ticks)),
    only('embargoUntil', fc.option(ticks)),
  ),
);

const ACTION_WEIGHTS = {
  ...{ approve: 24, reject: 8, reopen: 3, resubmit: 3, withdraw: 2, hold: 1, lift: 6 },
  ...{ retry: 6, cancel: 2, reprocess: 2, delete: 1, restore: 5, purge: 1, spotCheck: 2 },
};

/** Each operation, with its weight and its input. */
const OPERATIONS = [
  [
    upload,
    8,
    {
      who: anyone,
      file,
      metadata: fc.record({ title, shelf, review: oneOf('single', 'single', 'staged') }),
    },
  ],
  [edit, 14, { ...picks, set }],
  [
    sendVersion,
    7,
    {
      ...picks,
      file: fc.option(file, { freq: 4 }),
      metadata: fc.oneof(fc.constant({}), only('title', title), only('expiresAt', ticks)),
    },
  ],
  ...Object.entries(ACTION_WEIGHTS).map(([action, weight]) => [
    act,
    weight,
    { ...picks, action: fc.constant(action) },
  ]),
  [share, 3, picks],
  [teach, 1, picks],
  [
    job,
    6,
    {
      who: mostlyApprovers,
      action: oneOf('approve', 'reject', 'move', 'move', 'withdraw', 'hold', 'lift'),
      shelf: fc.option(shelf),
      folder,
    },
  ],
  [renameFolder, 4, { who: mostlyApprovers, asset: picks.asset, to: folder }],
  [runImport, 8, { changes: fc.record({ plain: change, staged: change }, { requiredKeys: [] }) }],
  [
    undo,
    6,
    { who: oneOf('admin', 'admin', 'admin', 'admin', 'legal'), back: oneOf(0, 0, 0, 1, 2) },
  ],
  [passTime, 2, {}],
  [applyRules, 3, {}],
];

export const commands = fc.commands(
  OPERATIONS.flatMap(([operation, weight, input]) =>
    Array(weight).fill(
      fc
        .tuple(
          fc.record(input),
          oneOf('works', 'works', 'works', 'works', 'waits', 'waits', 'fails'),
        )
        .map(([given, ending]) => new Command(operation, given, ending)),
    ),
  ),
  { maxCommands: 250, size: 'max' },
);
