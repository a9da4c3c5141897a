import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from '@jest/globals';
import { picture } from '../../support/pictures.ts';
import { isFiled, metadataOf, newestOf, OPEN, PEOPLE, SWAPPED } from './model.ts';

export const FILES = 6;
export const TICK_MS = 600_000;
const DATES = ['expiresAt', 'embargoUntil'];
const FIELDS = ['title', 'shelf', ...DATES];
/** A picture's width says which file it is, also once it has been delivered. */
const NARROWEST = 8;

const SHELVES = ['a', 'b', 'c'];

/** A PNG's width is at this offset. */
const fileIn = (png) => png.readUInt32BE(16) - NARROWEST;
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** Opens the library with the rules, the feed, the target and the people that the model assumes. */
export async function openForStories(library, folder, environment) {
  const stages = ['legal', 'brand'].map((name) => ({ name, group: name }));
  const config = {
    filing: [{ folder: '/{story}/{shelf}' }],
    approval: [{ when: { metadata: { review: 'staged' } }, stages }],
    spotChecks: { share: 1, maxErrorRate: 1 },
    galleries: { by: 'shelf' },
    publish: { site: { type: 'folder', path: path.join(folder, 'site') } },
    feeds: {
      vendor: {
        sources: [path.join(folder, 'feed.jsonl')],
        files: path.join(folder, 'files'),
        obsolete: { field: 'status', values: ['obsolete'] },
        approval: 'auto',
      },
    },
  };
  mkdirSync(path.join(folder, 'files'), { recursive: true });
  await library.open(config, { ...environment, MILLRACE_DATA: path.join(folder, 'data') });
  for (const [name, { role, groups }] of Object.entries(PEOPLE))
    if (name !== 'admin') await library.addUser(name, role, { groups });
}

let stories = 0;

/**
 * One sequence of operations in a real library. It has folders and files of its own, because holds and
 * withdrawals follow a file. It translates the model's terms, and compares the library with the model.
 */
export class Story {
  name = `s${++stories}`;
  /** The id of each of the model's assets, by its key. */
  ids = {};
  importIds = [];
  /** Each person's latest share: its address, and the keys of the assets in it. */
  links = {};
  /** The operations so far. */
  log = [];
  isSettled = true;
  #files = [];

  constructor(library, folder) {
    Object.assign(this, { library, folder, start: library.now() });
  }

  async begin({ limit }) {
    const { library } = this;
    for (let file = 0; file < FILES; file++) {
      const color = `#${stories.toString(16).padStart(6, '0')}`;
      this.#files.push(await picture({ width: NARROWEST + file, height: 8, color, format: 'png' }));
      writeFileSync(path.join(this.folder, 'files', `${this.name}-${file}.png`), this.#files[file]);
    }
    await library.request('admin', 'PATCH', '/api/users/agency', { folders: [this.path(limit)] });
    this.collectionId = (await library.post('admin', '/collections', { name: this.name })).body.id;
    const { url } = (await library.post('admin', '/shares', { collectionId: this.collectionId }))
      .body;
    this.links.everything = { address: new URL(url).pathname };
    return this;
  }

  path(...parts) {
    return ['', this.name, ...parts].join('/');
  }

  externalId(asset) {
    return `${this.name}-${asset.record?.id ?? asset.key}`;
  }

  /** Each date falls between two ticks, so that the time which the test itself takes does not matter. */
  metadata(fields) {
    const dateOf = (tick) => new Date(this.start + (tick - 0.5) * TICK_MS).toISOString();
    return Object.fromEntries(
      Object.entries(fields).map(([field, value]) => [
        field,
        DATES.includes(field) && value !== null ? dateOf(value) : value,
      ]),
    );
  }

  send(who, asset, file, metadata, fields) {
    const name = `${asset.record?.id ?? asset.key}.png`;
    const all = { ...fields, metadata: this.metadata({ ...metadata, story: this.name }) };
    return this.library.send(who, name, this.#files[file], all);
  }

  async import(records) {
    const lines = records.map(({ id, file, isObsolete, ...metadata }) => ({
      ...this.metadata(metadata),
      id: `${this.name}-${id}`,
      story: this.name,
      filename: `${id}.png`,
      url: `${this.name}-${file}.png`,
      hash: `file ${file}`,
      status: isObsolete ? 'obsolete' : 'active',
    }));
    const done = await this.library.import('vendor', path.join(this.folder, 'feed.jsonl'), lines);
    expect(done).toMatchObject({ state: 'done', counts: { rejected: 0, failed: 0 } });
    this.importIds.push(done.id);
  }

  applyRules(isSwapped) {
    const { config } = this.library;
    const when = (more) => ({ metadata: { story: this.name, ...more } });
    const swaps = Object.entries(SWAPPED).map(([shelf, folder]) => ({
      when: when({ shelf }),
      folder: `/{story}/${folder}`,
    }));
    const other = {
      filing: [...swaps, ...config.filing],
      renditions: { tiny: { width: 4, when: when() } },
    };
    return this.library.apply({ ...config, ...(isSwapped && other) });
  }

  /** Learns the ids of the model's new assets. */
  async identify(model) {
    for (const asset of model.assets.filter(({ key }) => !this.ids[key])) {
      const { items } = await this.library.get(`/assets?externalId=${this.externalId(asset)}`);
      expect({ [`assets for ${asset.key}`]: items.length }).toEqual({
        [`assets for ${asset.key}`]: 1,
      });
      this.ids[asset.key] = items[0].id;
      const route = `/api/collections/${this.collectionId}/assets/${items[0].id}`;
      await this.library.request('admin', 'PUT', route);
    }
  }

  async compare(model, actor = 'editor') {
    const [actual, expected] = [{}, {}];
    for (const who of new Set(['admin', 'viewer', actor])) {
      expected[`${who} finds`] = this.#expectedSearch(model, who);
      actual[`${who} finds`] = await this.#search(model, who);
    }
    const outTo = (who, keys) =>
      model.assets.filter((it) => model.isOutTo(who, it) && (keys?.includes(it.key) ?? true));
    const byKey = (assets, describe) =>
      Object.fromEntries(assets.map((it) => [it.key, describe(it)]));
    const titled = ({ live }) => ({ file: live.sent.file, title: metadataOf(live).title });

    for (const [name, { address, who = 'admin', keys }] of Object.entries(this.links)) {
      expected[`link of ${name}`] = byKey(outTo(who, keys), titled);
      actual[`link of ${name}`] = await this.#sharePage(address);
    }
    expected.delivery = byKey(outTo('viewer'), ({ live }) => live.sent.file);
    actual.delivery = await this.#delivered(model);
    const galleriesOf = (describe) =>
      Object.fromEntries(SHELVES.map((shelf) => [shelf, describe(model.galleryOf(shelf))]));
    expected.galleries = galleriesOf((assets) => ({
      listed: byKey(assets, titled),
      delivered: byKey(assets, ({ live }) => live.sent.file),
    }));
    actual.galleries = {};
    for (const shelf of SHELVES) actual.galleries[shelf] = await this.#gallery(shelf);
    if (this.isSettled) {
      const pathOf = (it) => this.#pathOf(model, it, it.live);
      expected.manifests = galleriesOf((assets) => byKey(assets, pathOf));
      actual.manifests = Object.fromEntries(SHELVES.map((it) => [it, this.#manifest(it)]));
      const published = (it) => ({ ...titled(it), paths: [this.#pathOf(model, it, it.live)] });
      expected.target = byKey(outTo('viewer'), published);
      actual.target = this.#published();
    }
    const found = differences(actual, expected);
    if (found.length > 0) throw new Error(found.join('\n'));
  }

  #keyOf(id) {
    return Object.keys(this.ids).find((key) => this.ids[key] === id) ?? id;
  }

  #fileOf(hash) {
    return this.#files.findIndex((bytes) => sha256(bytes) === hash);
  }

  #pathOf(model, asset, revision) {
    return this.path(model.folderOf(revision), `${asset.record?.id ?? asset.key}.png`);
  }

  #expectedSearch(model, who) {
    const found = {};
    for (const asset of model.assets) {
      const sight = model.sightOf(who, asset);
      if (!sight) continue;
      const { live, proposal } = asset;
      const common = {
        availability: model.availabilityOf(asset),
        actions: model.actionsOf(who, asset),
      };
      const revision = sight === 'whole' ? newestOf(asset) : live;
      const isPending = proposal?.state === 'pending' && proposal.work === 'done';
      const showsProposal = proposal && (sight === 'whole' || proposal.author === who);
      found[asset.key] = asset.isDeleted
        ? common
        : {
            ...common,
            status: sight === 'whole' ? model.statusOf(asset) : 'approved',
            version: revision.sent.version,
            file: revision.sent.file,
            metadata: pickFields(this.metadata(metadataOf(revision))),
            path: sight === 'live' || isFiled(asset) ? this.#pathOf(model, asset, revision) : OPEN,
            live: asset.isRetired
              ? OPEN
              : live && { version: live.sent.version, path: this.#pathOf(model, asset, live) },
            proposal: showsProposal
              ? {
                  by: proposal.author === 'feed' ? OPEN : proposal.author,
                  isRejected: proposal.state === 'rejected',
                }
              : undefined,
            approvedBy: sight === 'whole' && isPending ? proposal.votes : OPEN,
          };
    }
    return found;
  }

  async #search(model, who) {
    const list = async (more) =>
      (await this.library.get(`/assets?meta=story:${this.name}${more}`, who)).items;
    const hasDeleted = who === 'admin' && model.assets.some(({ isDeleted }) => isDeleted);
    const found = {};
    for (const view of [...(await list('')), ...(hasDeleted ? await list('&deleted=true') : [])]) {
      const { availability, status, version, path, live, proposal } = view;
      const actions = Object.fromEntries(ACTIONS.map((it) => [it, view.actions.includes(it)]));
      found[this.#keyOf(view.id)] = view.deletedAt
        ? { availability, actions }
        : {
            availability,
            actions,
            status,
            version,
            file: this.#fileOf(view.sha256),
            metadata: pickFields(view.metadata),
            path,
            live: live ? { version: live.version, path: live.path } : undefined,
            proposal: proposal ? { by: proposal.by, isRejected: proposal.isRejected } : undefined,
            approvedBy: view.stages.flatMap(({ approvedBy }) => approvedBy),
          };
    }
    return found;
  }

  async #sharePage(address) {
    const page = String((await this.library.request(null, 'GET', address)).body);
    const cards = page.match(/<li>.*?<\/li>/gs) ?? [];
    return Object.fromEntries(
      cards.map((card) => [
        this.#keyOf(Object.values(this.ids).find((id) => card.includes(id))),
        {
          file: Number(/(\d+) × 8 ·/.exec(card)[1]) - NARROWEST,
          title: /Title \w+/.exec(card)?.[0],
        },
      ]),
    );
  }

  /** Asks for a public asset by its path, and for any other by its id. */
  async #delivered(model) {
    const delivered = {};
    for (const [key, id] of Object.entries(this.ids)) {
      const asset = model.assets.find((it) => it.key === key && model.isOutTo('viewer', it));
      const address = asset ? this.#pathOf(model, asset, asset.live) : `/${id}`;
      const { status, body } = await this.library.request(null, 'GET', `/media${address}`);
      if (status === 200) delivered[key] = fileIn(body);
      else if (status !== 404) delivered[key] = `status ${status}`;
    }
    return delivered;
  }

  /** Other stories' assets are on the same shelves, and are left out. */
  async #gallery(shelf) {
    const get = (route) => this.library.request(null, 'GET', `/galleries/${route}`);
    const [listed, delivered] = [{}, {}];
    for (const [at, { id, width, metadata }] of ((await get(shelf)).body.items ?? []).entries()) {
      if (this.#keyOf(id) === id) continue;
      listed[this.#keyOf(id)] = { file: width - NARROWEST, title: metadata.title };
      delivered[this.#keyOf(id)] = fileIn((await get(`${shelf}/${at + 1}`)).body);
    }
    return { listed, delivered };
  }

  #manifest(shelf) {
    const file = path.join(this.folder, 'site/_galleries', `${shelf}.json`);
    const { items } = existsSync(file) ? JSON.parse(readFileSync(file)) : { items: [] };
    const own = items.filter((item) => item.path.startsWith(this.path('')));
    return Object.fromEntries(own.map((item) => [this.#keyOf(item.id), item.path]));
  }

  #published() {
    const site = path.join(this.folder, 'site');
    const root = path.join(site, this.name);
    const names = existsSync(root) ? readdirSync(root, { recursive: true }) : [];
    const published = {};
    for (const name of names.filter((it) => it.endsWith('.png'))) {
      const { id, metadata } = JSON.parse(readFileSync(path.join(root, `${name}.json`)));
      const file = this.#fileOf(sha256(readFileSync(path.join(root, name))));
      const paths = [...(published[this.#keyOf(id)]?.paths ?? []), this.path(name)];
      published[this.#keyOf(id)] = { file, title: metadata.title, paths };
    }
    return published;
  }
}

const ACTIONS = `edit sendVersion approve reject withdraw hold lift reopen resubmit retry cancel
  reprocess move share delete restore purge spotCheck`.split(/\s+/);

function pickFields(metadata) {
  return Object.fromEntries(FIELDS.map((field) => [field, metadata[field] ?? null]));
}

/** A line for each value that is not as the model has it, unless the model leaves it open. */
function differences(actual, expected, place = []) {
  if (expected === OPEN || actual === expected) return [];
  if ([actual, expected].every((value) => typeof value === 'object' && value !== null))
    return Object.keys({ ...actual, ...expected }).flatMap((key) =>
      differences(actual[key], expected[key], [...place, key]),
    );
  const [is, should] = [actual, expected].map((value) => JSON.stringify(value));
  return [`${place.join(' > ')} is ${is}, but the model has ${should}`];
}
