import { randomUUID } from 'node:crypto';
import { fitLesson } from '../../processing/tagging/scoring/by-example.ts';
import { branchOf } from '../../processing/tagging/scoring/by-name.ts';
import { dot, meanOf, unit, vectorOf } from '../../processing/tagging/vectors.ts';
import { LEVEL_SEPARATOR } from '../../processing/taxonomy/taxonomy.ts';
import type { Catalog, Db } from '../../storage/catalog/catalog.ts';
import { asBytes, asFloats, dueLessons, librarySizeOf } from './lessons.ts';

// A fit sees a bounded number of pictures, so its cost does not grow with the examples or the library.

/** The latest of a term's examples, and as many of its counter-examples. */
const MOST_EXAMPLES = 64;
const NEIGHBOURS = 16;
const LIBRARY_SAMPLE = 200;

interface Picture {
  assetSeq: number;
  vector: Float32Array;
}

/** Fits lessons that are due, and stores them. Returns whether that was all of them. */
export async function learn(catalog: Catalog, model: string, longestMs: number): Promise<boolean> {
  const { db } = catalog;
  const deadline = performance.now() + longestMs;
  const librarySize = await librarySizeOf(db, model);
  const examplesOf = remembered((term) => picturesOf(db, model, term, 1));
  const rows = await db.selectFrom('lessons').select(['term', 'centre', 'model']).execute();
  const centres = new Map(
    rows.flatMap((row) =>
      row.centre && row.model === model ? [[row.term, asFloats(row.centre)]] : [],
    ),
  );

  // A term's examples are negatives for the terms that are most like it, so those are fitted again too.
  const due = await dueLessons(db, model, librarySize).execute();
  const changed = due.filter((row) => row.state === 'changed' || row.model !== model);
  const affected = new Set<string>();
  for (const { term } of changed) {
    if (changed.length < rows.length)
      for (const each of neighboursOf(term, centres)) affected.add(each);
    const examples = await examplesOf(term);
    if (examples.length > 0) centres.set(term, unit(meanOf(examples.map(({ vector }) => vector))));
    else centres.delete(term);
  }
  if (changed.length < rows.length)
    for (const { term } of changed)
      for (const each of neighboursOf(term, centres)) affected.add(each);
  await catalog.write(async (tx) => {
    for (const { term, revision, model: earlier } of changed) {
      const stale = earlier !== model && { weights: null, against: null, fitId: randomUUID() };
      await tx.db
        .updateTable('lessons')
        .set({ state: 'outdated', model, centre: asBytes(centres.get(term)), ...stale })
        .where('term', '=', term)
        .where('revision', '=', revision)
        .execute();
    }
    for (const term of affected)
      await tx.db
        .updateTable('lessons')
        .set({ state: 'outdated' })
        .where('term', '=', term)
        .where('state', '=', 'fitted')
        .execute();
  });

  const library = await sampleOfLibrary(db, model, librarySize);
  const isOwnChange = ({ term }: { term: string }): number =>
    Number(changed.some((it) => it.term === term));
  const outdated = await dueLessons(db, model, librarySize).execute();
  for (const { term, revision, state } of outdated.sort(
    (one, other) => isOwnChange(other) - isOwnChange(one),
  )) {
    // Its examples have changed again meanwhile.
    if (
      state === 'changed' ||
      revision !== (due.find((it) => it.term === term)?.revision ?? revision)
    )
      continue;
    const [examples, counterExamples] = [
      await examplesOf(term),
      await picturesOf(db, model, term, 0),
    ];
    const judged = await db
      .selectFrom('examples')
      .select('assetSeq')
      .where('term', '=', term)
      .execute();
    const isJudged = new Set(judged.map(({ assetSeq }) => assetSeq));
    const unjudged = (pictures: Picture[]): Float32Array[] =>
      pictures.filter(({ assetSeq }) => !isJudged.has(assetSeq)).map(({ vector }) => vector);
    const others = neighboursOf(term, centres);
    const neighbours = await Promise.all(others.map(examplesOf));
    const isNeighbour = new Set(neighbours.flat().map(({ assetSeq }) => assetSeq));
    const { weights, against, samples, precision, recall, ...counts } = fitLesson({
      examples: examples.map(({ vector }) => vector),
      counterExamples: counterExamples.map(({ vector }) => vector),
      neighbours: neighbours.map((pictures, at) => ({
        examples: unjudged(pictures),
        isInBranch: branchAt(others[at] ?? '') === branchAt(term),
      })),
      library: unjudged(library.filter(({ assetSeq }) => !isNeighbour.has(assetSeq))),
    });
    await db
      .updateTable('lessons')
      .set({
        ...counts,
        state: 'fitted',
        librarySize,
        fitId: randomUUID(),
        weights: asBytes(weights),
        against: asBytes(against),
        samples: Buffer.concat(samples.flatMap((sample) => asBytes(sample) ?? [])),
        heldOutPrecision: precision,
        heldOutRecall: recall,
      })
      .where('term', '=', term)
      .where('revision', '=', revision)
      .execute();
    if (performance.now() > deadline) break;
  }
  return (await dueLessons(db, model, librarySize).executeTakeFirst()) === undefined;
}

function branchAt(path: string): string | undefined {
  return branchOf({ levels: path.split(LEVEL_SEPARATOR) });
}

function remembered<Value>(find: (key: string) => Value): (key: string) => Value {
  const known = new Map<string, Value>();
  return (key) => known.get(key) ?? known.set(key, find(key)).get(key)!;
}

/** A picture of a kayak is one of a boat too, so a term's ancestors and descendants are left out. */
function neighboursOf(term: string, centres: Map<string, Float32Array>): string[] {
  const centre = centres.get(term);
  if (!centre) return [];
  const isKin = (other: string): boolean =>
    other === term ||
    other.startsWith(term + LEVEL_SEPARATOR) ||
    term.startsWith(other + LEVEL_SEPARATOR);
  return [...centres]
    .filter(([other]) => !isKin(other))
    .map(([other, vector]) => ({ other, closeness: dot(centre, vector) }))
    .sort((one, next) => next.closeness - one.closeness)
    .slice(0, NEIGHBOURS)
    .map(({ other }) => other);
}

async function picturesOf(
  db: Db,
  model: string,
  term: string,
  isExample: 0 | 1,
): Promise<Picture[]> {
  const rows = await db
    .selectFrom('examples')
    .crossJoin('assets')
    .crossJoin('embeddings')
    .select(['examples.assetSeq', 'vector'])
    .whereRef('assets.seq', '=', 'examples.assetSeq')
    .where('assets.deletedAt', 'is', null)
    .whereRef('embeddings.assetSeq', '=', 'examples.assetSeq')
    .whereRef('embeddings.arrival', '=', 'examples.arrival')
    .where('term', '=', term)
    .where('isExample', '=', isExample)
    .where('model', '=', model)
    .orderBy('markedAt', 'desc')
    .orderBy('examples.assetSeq', 'desc')
    .limit(MOST_EXAMPLES)
    .execute();
  return rows.map(asPicture);
}

/** Pictures spread evenly over the order in which they were embedded. */
async function sampleOfLibrary(db: Db, model: string, size: number): Promise<Picture[]> {
  const from = (seq: number): Promise<(StoredPicture & { seq: number }) | undefined> =>
    db
      .selectFrom('embeddings')
      .select(['seq', 'assetSeq', 'vector'])
      .where('model', '=', model)
      .where('seq', '>=', seq)
      .orderBy('seq')
      .limit(1)
      .executeTakeFirst();
  const sample: Picture[] = [];
  const stride = Math.ceil(size / LIBRARY_SAMPLE);
  for (
    let row = await from(0);
    row && sample.length < LIBRARY_SAMPLE;
    row = await from(row.seq + stride)
  )
    sample.push(asPicture(row));
  return sample;
}

interface StoredPicture {
  assetSeq: number;
  vector: Buffer;
}

function asPicture({ assetSeq, vector }: StoredPicture): Picture {
  return { assetSeq, vector: unit(vectorOf(vector)) };
}
