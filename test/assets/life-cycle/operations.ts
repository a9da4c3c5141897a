import { isApprover, metadataOf, newestOf, OPEN, openIf, PEOPLE } from './model.ts';
import { TICK_MS } from './story.ts';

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

export function upload(model, { who, file, metadata }) {
  const key = model.newName('upload');
  openIf(model.assets.filter(({ record }) => !record).length >= MOST_UPLOADS);
  if (who !== 'viewer') model.create(key, who, file, metadata);
  const what = `upload file ${file} as ${key}, ${JSON.stringify(metadata)}`;
  return asking(who, what, who !== 'viewer', (story) =>
    story.send(who, { key }, file, metadata, { externalId: story.externalId({ key }) }),
  );
}

export function sendVersion(model, input) {
  const { asset, who, isAccepted } = choose(model, 'sendVersion', input);
  const file = input.file ?? newestOf(asset).sent.file;
  const metadata = atTime(model, input.metadata);
  if (isAccepted) model.send(asset, who, file, metadata);
  const what = `send file ${file} to ${asset.key}, ${JSON.stringify(metadata)}`;
  return asking(who, what, isAccepted, (story) =>
    story.send(who, asset, file, metadata, { of: { id: story.ids[asset.key] } }),
  );
}

export function edit(model, input) {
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

export function act(model, input) {
  const { action } = input;
  const { asset, who, isAccepted } = choose(model, action, input);
  const reason = model.newName('claim');
  if (isAccepted) model[action](asset, who, reason);
  const [method, end, body] = REQUESTS[action]?.(reason) ?? ['POST', `/${action}`];
  return asking(who, `${action} ${asset.key}`, isAccepted, ({ library, ids }) =>
    library.request(who, method, `/api/assets/${ids[asset.key]}${end}`, body),
  );
}

export function share(model, input) {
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
export function teach(model, input) {
  const { asset, who, isAccepted } = choose(model, 'move', input);
  return asking(who, `teach with ${asset.key}`, isAccepted, ({ library, ids }) =>
    library.request(who, 'PUT', `/api/terms/Kayak/examples/${ids[asset.key]}`, { is: true }),
  );
}

/** A job acts on the story's assets with this `shelf`, or on all of them. */
export function job(model, { who, action, shelf, folder }) {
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

export function renameFolder(model, { who, asset: index, to }) {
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

export function runImport(model, { changes }) {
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

export function undo(model, { who, back }) {
  const index = model.imports.length - 1 - back;
  openIf(index < 0);
  if (who === 'admin') model.undo(index);
  return asking(who, `undo import ${index + 1}`, who === 'admin', ({ library, importIds }) =>
    library.post(who, `/imports/${importIds[index]}/undo`, {}),
  );
}

export function passTime(model) {
  model.time++;
  model.mustSettle = true;
  return {
    what: `time passes to ${model.time}`,
    perform: ({ library }) => library.passTime(TICK_MS),
  };
}

export function applyRules(model) {
  // It is open whether an asset that is taken down moves at once, or when it is back.
  openIf(model.assets.some((it) => (it.isDeleted || it.isRetired) && !it.isUndone));
  model.applyRules();
  const { isSwapped } = model;
  return {
    what: `apply ${isSwapped ? 'other' : 'the first'} rules`,
    perform: (story) => story.applyRules(isSwapped),
  };
}
