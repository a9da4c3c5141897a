import { execFile } from 'node:child_process';
import { mkdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { installedFile } from '../../../src/platform/installation.ts';
import { onEachSetUp } from '../../support/backends.ts';
import { jsonLines } from '../../support/feeds.ts';
import { startFileServer } from '../../support/file-server.ts';
import { Library } from '../../support/library.ts';

const SEED = Number(process.env.DRY_RUN_SEED ?? 1);
const STORIES = Number(process.env.DRY_RUN_STORIES ?? 2);
const KEYS = ['a', 'b', 'c', 'd'];
const KINDS = ['web', 'hashed', 'unhashed', 'folder'];

const served = new Map();
let downloads = 0;
const vendor = await startFileServer(({ url }, response) => {
  downloads++;
  const text = served.get(url.replace(/\?.*/, ''));
  response.writeHead(text ? 200 : 404).end(text);
});
afterAll(() => vendor.close());

/** A feed of one kind, with what a vendor and people can do to it between runs. */
class Story {
  records = new Map();
  texts = new Map();
  repeats = [];
  writes = 0;

  constructor(library, kind, name) {
    Object.assign(this, { library, kind, name });
    this.files = path.join(library.folder, name);
    this.source = `${this.files}.jsonl`;
    mkdirSync(this.files);
  }

  get settings() {
    const common = { missing: 'retire', approval: 'auto', folder: this.name };
    if (this.kind === 'folder') return { ...common, sources: [this.files] };
    const obsolete = { field: 'status', values: ['obsolete'] };
    return { ...common, sources: [this.source], files: this.files, obsolete };
  }

  put(key, text = this.texts.get(key) ?? 'First') {
    const file = path.join(this.files, `${key}.txt`);
    const content = text && `${text} ${key} of ${this.name}`;
    const time = 1e9 + ++this.writes;
    this.texts.set(key, text);
    writeFileSync(file, content);
    utimesSync(file, time, time);
    // The web server always has a usable file, since only a download can show otherwise.
    served.set(`/${this.name}/${key}.txt`, content.slice(0, 100) || 'Blank');
    const url =
      this.kind === 'web' ? `${vendor.url}/${this.name}/${key}.txt?v=${time}` : `${key}.txt`;
    const hash = this.kind === 'hashed' ? time : undefined;
    this.records.set(key, { id: key, title: this.records.get(key)?.title, url, hash });
  }

  change(key, fields) {
    if (this.records.has(key)) Object.assign(this.records.get(key), fields);
  }

  removeFile(key) {
    rmSync(path.join(this.files, `${key}.txt`), { force: true });
  }

  async act(key, method, action, body) {
    const externalId = this.kind === 'folder' ? `${key}.txt` : key;
    const { db } = this.library.services.catalog;
    const assets = db.selectFrom('assets').select('id').where('space', '=', this.name);
    const asset = await assets.where('externalId', '=', externalId).executeTakeFirst();
    if (asset)
      await this.library.request('admin', method, `/api/assets/${asset.id}${action}`, body);
    await this.library.settle();
  }

  async run(options) {
    const { library } = this;
    // An empty source fails the import.
    if (!this.records.has('kept')) this.put('kept');
    writeFileSync(this.source, jsonLines([...this.records.values(), ...this.repeats]));
    const { body } = await library.post('admin', `/feeds/${this.name}/imports`, options);
    await library.settle();
    if (!options?.dryRun) this.lastImport = body.id;
    return library.get(`/imports/${body.id}`);
  }
}

const EDITS = {
  touch: (story, key) => story.put(key),
  'rewrite at the same size': (story, key) =>
    story.put(key, story.texts.get(key) === 'First' ? 'Other' : 'First'),
  rewrite: (story, key) => story.put(key, `Rewritten ${story.writes}`),
  empty: (story, key) => story.put(key, ''),
  oversize: (story, key) => story.put(key, 'Large'.repeat(300)),
  'lose the file': (story, key) => (story.put(key), story.removeFile(key)),
  drop: (story, key) => (story.records.delete(key), story.removeFile(key)),
  retitle: (story, key) => story.change(key, { title: `Title ${story.writes++}` }),
  'make obsolete': (story, key) => story.change(key, { status: 'obsolete' }),
  revive: (story, key) => story.change(key, { status: undefined }),
  spoil: (story, key) => story.change(key, { url: undefined }),
  repeat: (story, key) => (story.repeats = [{ ...story.records.get(key), id: key }]),
  delete: (story, key) => story.act(key, 'DELETE', ''),
  restore: (story, key) => story.act(key, 'POST', '/restore'),
  async purge(story, key) {
    await story.act(key, 'DELETE', '');
    await story.act(key, 'POST', '/purge', {});
  },
  hold: (story, key) => story.act(key, 'POST', '/hold', { reason: 'Claim' }),
  withdraw: (story, key) => story.act(key, 'POST', '/withdraw'),
  async undo({ library, lastImport }) {
    await library.post('admin', `/imports/${lastImport}/undo`, {});
    await library.settle();
  },
};

const edit = fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.constantFrom(...KEYS));
const round = fc.record({
  edits: fc.array(edit, { minLength: 2, maxLength: 5 }),
  options: fc.constantFrom({}, {}, {}, {}, { reapply: true }, { limit: 1 }),
});

onEachSetUp((environment) => {
  const library = new Library();
  const unused = KINDS.flatMap((kind) =>
    Array.from({ length: STORIES + 2 }, (_, index) => new Story(library, kind, kind + index)),
  );

  beforeAll(async () => {
    const feeds = Object.fromEntries(unused.map(({ name, settings }) => [name, settings]));
    const config = { feeds, fetch: { allowHosts: ['127.0.0.1'] }, limits: { fileSize: '1KB' } };
    await library.open(config, await environment());
  });

  async function imported(kind) {
    const at = unused.findIndex((story) => story.kind === kind);
    const [story] = unused.splice(at, 1);
    for (const key of KEYS.slice(1)) story.put(key);
    expect((await story.run()).counts.created).toBe(KEYS.length);
    return story;
  }

  test.each(KINDS)(
    "after any edits, a dry run has the real run's counts (%s)",
    async (kind) => {
      const rounds = fc.array(round, { minLength: 6, maxLength: 6 });
      const property = fc.asyncProperty(rounds, async (all) => {
        const story = await imported(kind);
        for (const { edits, options } of all) {
          for (const [name, key] of edits) await EDITS[name](story, key);
          const dry = await story.run({ ...options, dryRun: true });
          const real = await story.run(options);
          const sameBytes = dry.counts.replaced - real.counts.replaced;
          expect([dry.state, real.state, real.mayBeReplaced]).toEqual(['done', 'done', 0]);
          expect(sameBytes).toBeGreaterThanOrEqual(0);
          expect(sameBytes).toBeLessThanOrEqual(dry.mayBeReplaced);
          expect(dry.mayBeReplaced).toBe(kind === 'web' ? dry.counts.replaced : 0);
          expect(real.counts).toEqual({
            ...dry.counts,
            replaced: dry.counts.replaced - sameBytes,
            updated: dry.counts.updated + sameBytes,
          });
        }
      });
      await fc.assert(property, { seed: SEED, numRuns: STORIES, endOnFailure: true });
    },
    240_000 * STORIES,
  );

  test('a dry run downloads nothing, and says what it cannot know', async () => {
    const story = await imported('web');
    story.put('a');
    served.delete(`/${story.name}/a.txt`);
    expect((await story.run()).counts.failed).toBe(1);
    story.put('b');
    const before = downloads;
    const dry = await story.run({ dryRun: true });
    expect(dry).toMatchObject({
      counts: { created: 1, replaced: 1 },
      mayBeReplaced: 1,
      examples: [
        { key: 'b', change: 'may be replaced' },
        { key: 'a', change: 'created' },
      ],
      notes: ['Failed before, and may fail again: 1.'],
    });
    expect(downloads).toBe(before);

    const url = await library.app.listen({ host: '127.0.0.1', port: 0 });
    const args = [installedFile('bin/millrace.js'), 'imports', 'show', dry.id];
    const env = { MILLRACE_URL: url, MILLRACE_TOKEN: library.tokens.admin };
    const { stdout } = await promisify(execFile)(process.execPath, args, { env });
    expect(stdout).toContain('5 records (1 created, 1 may be replaced, 3 unchanged)');
  });

  test('the report names a file that would fail, and the real run names it once', async () => {
    const story = await imported('hashed');
    EDITS['lose the file'](story, 'a');
    for (const options of [{ dryRun: true }, {}]) {
      const { id, counts } = await story.run(options);
      const report = String(await library.get(`/imports/${id}/report.csv`));
      expect([counts.failed, report.match(/a\.txt'? does not exist/g).length]).toEqual([1, 1]);
    }
  });

  test('files that were only touched do not hold a run', async () => {
    const story = await imported('folder');
    const keys = Array.from({ length: 101 }, (_, index) => `photo${index}`);
    for (const key of keys) story.put(key);
    await story.run();
    for (const key of keys) story.put(key);
    expect(await story.run({ dryRun: true })).toMatchObject({
      counts: { updated: 101 },
      holdReasons: [],
    });
  });
});
