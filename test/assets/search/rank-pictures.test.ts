import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { MadeUpEmbeddings } from '../../../bench/made-up-embeddings.ts';
import { ADMIN } from '../../../src/assets/access/caller.ts';
import { findAsset, newestRecord } from '../../../src/assets/records/records.ts';
import { committedUpTo, storeEmbedding } from '../../../src/assets/search/pictures/embeddings.ts';
import { LoadedVectors } from '../../../src/assets/search/pictures/loaded-vectors.ts';
import { rankPictures } from '../../../src/assets/search/pictures/rank.ts';
import { loadNativeScan, plainScan } from '../../../src/assets/search/pictures/scan.ts';
import { narrowedTo, scopesFor } from '../../../src/assets/search/scopes.ts';
import { dot, lengthOf, toBytes } from '../../../src/processing/tagging/vectors.ts';
import { reachReview, withConfig } from '../../support/life-cycle.ts';
import { scratchFolder } from '../../support/scratch.ts';
import { onEachEngine, receiveText, testServices } from '../../support/services.ts';
import { until } from '../../support/until.ts';

const COUNT = 300;
const SMALL_BATCH = 50;
const nativeScan = await loadNativeScan();
const madeUp = new MadeUpEmbeddings();

const storeIn = (tx, { asset, version: { arrival } }, model, vector) =>
  storeEmbedding(tx, { assetSeq: asset.seq, arrival, model }, toBytes(vector));

const CALLERS = [
  [ADMIN, () => true],
  [{ name: 'val', role: 'viewer', folders: null, groups: [] }, ({ isLive }) => isLive],
  [{ name: 'cy', role: 'contributor', folders: null, groups: [] }, ({ isLive }) => isLive],
];
const FILTERS = [
  [{}, () => true],
  [{ meta: 'brand:third' }, ({ brand }) => brand === 'third'],
  [{ meta: 'brand:common' }, ({ brand }) => brand === 'common'],
];

test('USearch loads wherever it is installed', () => {
  expect(nativeScan !== undefined).toBe(existsSync('node_modules/usearch'));
});

test("an earlier release's picture index is removed at the start", async () => {
  const folder = path.join(scratchFolder(), 'picture-index');
  mkdirSync(folder);
  writeFileSync(path.join(folder, 'model.usearch'), 'vectors');
  await testServices({ MILLRACE_DATA: path.dirname(folder) });
  expect(existsSync(folder)).toBe(false);
});

onEachEngine((services) => {
  const pictures = [];
  let loaded;

  async function receive(metadata) {
    const { assetId } = await receiveText(services, 'text', { metadata });
    return newestRecord(services.catalog.db, await findAsset(services.catalog.db, assetId));
  }

  function store(record, vector, embeddedBy = 'model') {
    return services.catalog.write((tx) => storeIn(tx, record, embeddedBy, vector));
  }

  async function add(vector, { brand = 'common', model, isLive = false } = {}) {
    const record = await receive({ brand });
    if (isLive)
      await reachReview(withConfig(services, { approval: [{ auto: true }] }), record.asset.id);
    await store(record, vector, model);
    return { record, seq: record.asset.seq, vector, brand, isLive };
  }

  function rank(vector, { good = -1, weak = -1 } = {}, vectors = loaded[0]) {
    const request = { query: { model: 'model', vector, good, weak }, filter: {}, caller: ADMIN };
    return rankPictures(services.catalog, vectors, request, SMALL_BATCH);
  }
  const seqsOf = ({ matches }) => matches.map(({ seq }) => seq);

  beforeAll(async () => {
    const placeholder = madeUp.picture();
    for (let number = 0; number < COUNT; number++) {
      const details = { brand: number % 3 ? 'common' : 'third', isLive: number % 4 === 0 };
      pictures.push(await add(number % 7 ? madeUp.picture() : placeholder, details));
    }
    loaded = [plainScan, nativeScan ?? plainScan].map(
      (scan) => new LoadedVectors(services.catalog, scan),
    );
    for (const vectors of loaded) await vectors.catchUp();
    // Memory then holds vectors that the catalog no longer has.
    for (const picture of pictures.slice(0, 30))
      await store(picture.record, (picture.vector = madeUp.picture()));
  });

  test('any search gives what comparing every picture gives, with and without USearch', async () => {
    const anyOf = (values) => fc.nat(values.length - 1).map((index) => values[index]);
    const search = fc.record({
      near: fc.nat(COUNT - 1),
      scale: fc.constantFrom(1, -1, 40, 0),
      // One large number makes the rest of the query coarse once it is rounded to bytes.
      outlier: fc.constantFrom(0, 0.5, 20),
      goodCount: fc.nat(COUNT - 1),
      weakCount: fc.nat(COUNT - 1),
      caller: anyOf(CALLERS),
      filter: anyOf(FILTERS),
      except: fc.array(fc.integer({ min: 1, max: COUNT }), { maxLength: 100, size: 'max' }),
      batch: fc.constantFrom(3, SMALL_BATCH, 250, 5000),
    });
    const property = fc.asyncProperty(search, async (asked) => {
      const { near, scale, outlier, goodCount, weakCount, except, batch } = asked;
      const [[caller, isVisible], [filter, isKept]] = [asked.caller, asked.filter];
      const vector = pictures[near].vector.map((value, at) => scale * (at ? value : outlier));
      const all = pictures
        .map((picture) => {
          const stored = toBytes(picture.vector);
          return { ...picture, similarity: dot(vector, stored) / lengthOf(stored) };
        })
        .sort((one, other) => other.similarity - one.similarity || other.seq - one.seq);
      const good = all[goodCount].similarity;
      const weak = Math.min(good, all[weakCount].similarity);
      const expected = all
        .filter((it) => isVisible(it) && isKept(it) && !except.includes(it.seq))
        .filter(({ similarity }, place) => similarity >= (place < 12 ? weak : good))
        .map(({ seq, similarity }) => ({ seq, similarity, isWeak: similarity < good }));

      const request = { query: { model: 'model', vector, good, weak }, filter, caller, except };
      for (const vectors of loaded) {
        expect(await rankPictures(services.catalog, vectors, request, batch)).toEqual({
          matches: expected.slice(0, 200),
          isCapped: expected.length > 200,
        });
      }
    });
    const broad = {
      near: 40,
      scale: 1,
      outlier: 0,
      goodCount: COUNT - 1,
      weakCount: 0,
      except: [],
    };
    const examples = [[{ ...broad, caller: CALLERS[0], filter: FILTERS[0], batch: 250 }]];
    await fc.assert(property, { seed: 1, numRuns: 60, examples, endOnFailure: true });
  });

  test('a search that is narrowed to one asset still applies its filter', async () => {
    const scopes = scopesFor(services.catalog, { meta: 'brand:third' }, ADMIN);
    const found = ({ seq }) => narrowedTo(scopes, [seq])[0].query.select('assets.seq').execute();
    expect(await found(pictures[0])).toEqual([{ seq: pictures[0].seq }]);
    expect(await found(pictures[1])).toEqual([]);
  });

  test("a new picture is found at once, with its twins, but not another model's", async () => {
    const vector = madeUp.picture();
    const twins = [await add(vector), await add(vector)];
    await add(vector, { model: 'other' });
    const found = seqsOf(await rank(vector, { good: 0.99, weak: 0.99 }));
    expect(found).toEqual([twins[1].seq, twins[0].seq]);
  });

  test('vectors that were replaced do not pile up in memory', async () => {
    const [vectors] = loaded;
    for (const model of ['another', 'model'])
      for (const { record, vector } of pictures) await store(record, vector, model);
    await vectors.catchUp();
    expect(vectors.size).toBe(COUNT + 3);
    expect(seqsOf(await rank(pictures[1].vector))[0]).toBe(pictures[1].seq);
  });

  test('an embedding that commits after a later one is not passed over', async () => {
    const { catalog } = services;
    const [record, vector] = [await receive({}), madeUp.picture()];
    let finish;
    const slow = catalog.write(async (tx) => {
      await storeIn(tx, record, 'model', vector);
      await new Promise((resolve) => (finish = resolve));
    });
    await until('the slow write', () => finish);
    // On SQLite the second write waits for the first.
    const later = add(madeUp.picture());
    if (catalog.engine.name === 'postgres') await later;
    const asking = later.then(() => committedUpTo(catalog, 0));
    if (catalog.engine.name === 'postgres') {
      const waiting = catalog.db.selectFrom('pg_locks').select('pid').where('granted', '=', false);
      await until('the reader to wait', () => waiting.executeTakeFirst());
    }
    finish();
    await Promise.all([slow, asking]);
    expect(seqsOf(await rank(vector))[0]).toBe(record.asset.seq);
  });
});
