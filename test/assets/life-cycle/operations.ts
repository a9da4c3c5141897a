import fc from 'fast-check';
import { isApprover, metadataOf, newestOf, OPEN, openIf, PEOPLE, Unspecified } from './model.ts';
import { FILES, TICK_MS } from './story.ts';

// An operation changes the model, and returns a function that does the same to the story's library.

const MOST_UPLOADS = 3;

/** Most requests come from someone who may make them, or little would ever happen. */
function choose(model, action, { asset: assetIndex, person, isAnyone }) {
  const choices = model.assets
    .flatMap((asset) => Object.keys(PEOPLE).map((who) => ({ asset, who })))
    .map(({ asset, who }) => ({ asset, who, isAccepted: model.actionsOf(who, asset)[action] }))
    .filter(({ isAccepted }) => isAccepted === true || (isAnyone && isAccepted !== OPEN));
  const assets = [...new Set(choices.map(({ asset }) => asset))];
  const ofAsset = choices.filter(({ asset }) => asset === assets[assetIndex % assets.length]);
  openIf(ofAsset.length === 0);
  return ofAsset[person % ofAsset.length];
}

/** `what` says what was asked, in the report of a failure. */
function asking(who, what, isAccepted, request) {
  return {
    who,
    what: `${who}: ${what}${isAccepted ? '' : ' (refused)'}`,
    async perform(story) {
      const { status, body } = await request(story);
      const answers = isAccepted ? [201, 202, 204] : [400, 403, 404, 409];
      if (!answers.includes(status))
        throw new Error(`The answer was ${status}. ${body.detail ?? ''}`);
    },
  };
}

/** Dates are generated as ticks from now. */
function atTime({ time }, fields) {
  const dated = { ...fields };
  for (const field of ['expiresAt', 'embargoUntil'])
    if (typeof dated[field] === 'number') dated[field] += time;
  return dated;
}

function upload(model, { who, file, metadata }) {
  const key = model.newName('upload');
  openIf(model.assets.filter(({ record }) => !record).length >= MOST_UPLOADS);
  if (who !== 'viewer') model.create(key, who, file, metadata);
  const what = `upload file ${file} as ${key}, ${JSON.stringify(metadata)}`;
  return asking(who, what, who !== 'viewer', (story) =>
    story.send(who, { key }, file, metadata, { externalId: story.externalId({ key }) }),
  );
}

function sendVersion(model, input) {
  const { asset, who, isAccepted } = choose(model, 'sendVersion', input);
  const file = input.file ?? newestOf(asset).sent.file;
  const metadata = atTime(model, input.metadata);
  if (isAccepted) model.send(asset, who, file, metadata);
  const what = `send file ${file} to ${asset.key}, ${JSON.stringify(metadata)}`;
  return asking(who, what, isAccepted, (story) =>
    story.send(who, asset, file, metadata, { of: { id: story.ids[asset.key] } }),
  );
}

function edit(model, input) {
  const { asset, who, isAccepted } = choose(model, 'edit', input);
  const set = atTime(model, input.set);
  if (isAccepted) model.edit(asset, who, set);
  return asking(who, `edit ${asset.key}, ${JSON.stringify(set)}`, isAccepted, (story) =>
    story.library.edit(who, { id: story.ids[asset.key] }, story.metadata(set)),
  );
}

/** The method, the end of the route and the body of each action that takes no more input. */
const REQUESTS = {
  approve: () => ['POST', '/decision', { decision: 'approve' }],
  reject: () => ['POST', '/decision', { decision: 'reject', comment: 'No' }],
  spotCheck: () => ['POST', '/spot-check', { verdict: 'wrong' }],
  hold: (reason) => ['POST', '/hold', { reason }],
  lift: () => ['DELETE', '/hold'],
  delete: () => ['DELETE', ''],
};

function act(model, input) {
  const { action } = input;
  const { asset, who, isAccepted } = choose(model, action, input);
  const reason = model.newName('claim');
  if (isAccepted) model[action](asset, who, reason);
  const [method, end, body] = REQUESTS[action]?.(reason) ?? ['POST', `/${action}`];
  return asking(who, `${action} ${asset.key}`, isAccepted, ({ library, ids }) =>
    library.request(who, method, `/api/assets/${ids[asset.key]}${end}`, body),
  );
}

function share(model, input) {
  const { asset, who, isAccepted } = choose(model, 'share', input);
  return asking(who, `share ${asset.key}`, isAccepted, async (story) => {
    const reply = await story.library.post(who, '/shares', { assetIds: [story.ids[asset.key]] });
    if (reply.body.url) {
      const link = { address: new URL(reply.body.url).pathname, who, keys: [asset.key] };
      story.links[PEOPLE[who].isLimited ? who : 'another'] = link;
    }
    return reply;
  });
}

/** Whoever may move an asset may mark it for a term, which changes nothing else. */
function teach(model, input) {
  const { asset, who, isAccepted } = choose(model, 'move', input);
  return asking(who, `teach with ${asset.key}`, isAccepted, ({ library, ids }) =>
    library.request(who, 'PUT', `/api/terms/Kayak/examples/${ids[asset.key]}`, { is: true }),
  );
}

/** A job acts on the story's assets with this `shelf`, or on all of them. */
function job(model, { who, action, shelf, folder }) {
  const reason = model.newName('claim');
  const isTakedown = action === 'hold' || action === 'withdraw';
  const matches = (revision) => revision && (!shelf || metadataOf(revision).shelf === shelf);
  const found = model.assets.filter((asset) =>
    isTakedown || action === 'lift'
      ? matches(asset.proposal) || matches(asset.live)
      : !asset.isDeleted && matches(newestOf(asset)),
  );
  for (const asset of isApprover(who) ? found : []) {
    openIf(asset.isUndone);
    const applies = { hold: true, withdraw: !!asset.live && (!asset.isRetired || OPEN) };
    // A job reaches a deleted asset that its requester cannot see.
    const isAccepted =
      applies[action] ?? model.actionsOf(who, { ...asset, isDeleted: false })[action];
    const isDecision = action === 'approve' || action === 'reject';
    // A second approval by one person changes nothing, whether or not it is refused.
    openIf(isAccepted === OPEN && !isDecision);
    if (isAccepted === true && !(isDecision && model.isWithdrawn(asset)))
      model[action](asset, who, action === 'move' ? folder : reason);
  }
  const what = `job ${action} on shelf ${shelf ?? 'any'}${action === 'move' ? ` to ${folder}` : ''}`;
  return asking(who, what, isApprover(who), (story) => {
    const meta = [`story:${story.name}`, ...(shelf ? [`shelf:${shelf}`] : [])];
    const more = { hold: { reason }, move: { folder: story.path(folder) } }[action];
    return story.library.post(who, '/jobs', { action, filter: { meta }, ...more });
  });
}

function renameFolder(model, { who, asset: index, to }) {
  openIf(model.assets.length === 0);
  const asset = model.assets[index % model.assets.length];
  const from = model.folderOf(asset.live ?? asset.proposal);
  return asking(who, `rename ${from} to ${to}`, model.renameFolder(who, from, to), (story) =>
    story.library.post(who, '/folders/move', { from: story.path(from), to: story.path(to) }),
  );
}

const FIRST_RECORDS = {
  plain: {
    id: 'plain',
    review: 'single',
    file: 0,
    title: 'Title feed',
    shelf: 'a',
    isObsolete: false,
  },
  staged: {
    id: 'staged',
    review: 'staged',
    file: 1,
    title: 'Title feed',
    shelf: 'b',
    isObsolete: false,
  },
};

function runImport(model, { changes }) {
  const records = Object.entries(changes).map(([id, change]) => {
    const { expiresAt, ...record } = {
      ...(model.records[id] ?? FIRST_RECORDS[id]),
      ...atTime(model, change),
    };
    return typeof expiresAt === 'number' ? { ...record, expiresAt } : record;
  });
  openIf(records.length === 0);
  model.import(records);
  const what = `import ${model.imports.length}: ${JSON.stringify(records)}`;
  return { what, perform: (story) => story.import(records) };
}

function undo(model, { who, back }) {
  const index = model.imports.length - 1 - back;
  openIf(index < 0);
  if (who === 'admin') model.undo(index);
  return asking(who, `undo import ${index + 1}`, who === 'admin', ({ library, importIds }) =>
    library.post(who, `/imports/${importIds[index]}/undo`, {}),
  );
}

function passTime(model) {
  model.time++;
  model.mustSettle = true;
  return {
    what: `time passes to ${model.time}`,
    perform: ({ library }) => library.passTime(TICK_MS),
  };
}

function applyRules(model) {
  // It is open whether an asset that is taken down moves at once, or when it is back.
  openIf(model.assets.some((it) => (it.isDeleted || it.isRetired) && !it.isUndone));
  model.applyRules();
  const { isSwapped } = model;
  return {
    what: `apply ${isSwapped ? 'other' : 'the first'} rules`,
    perform: (story) => story.applyRules(isSwapped),
  };
}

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
