import { setImmediate } from 'node:timers/promises';
import { watermarkOf } from '../../processing/quality/watermark.ts';
import type { Quality } from '../checks/checks.ts';
import type { Scorer } from '../../processing/tagging/local/local-tagger.ts';
import type { Lesson } from '../../processing/tagging/scoring/by-example.ts';
import type { Tag } from '../../processing/tagging/tagger.ts';
import { unit, vectorOf } from '../../processing/tagging/vectors.ts';
import type { Db } from '../../storage/catalog/catalog.ts';

const SCORED_WITHOUT_A_BREAK = 20;

/** All that turns an embedding into tags. */
export interface Scoring {
  model: string;
  score: Scorer;
  lessons: ReadonlyMap<string, Lesson>;
}

interface Scored {
  tags: Tag[];
  quality: Quality;
}

/** What an asset's versions get now, by their arrival numbers. */
export type Scores = Map<number, Scored>;

export function scoreOne(
  { model, score, lessons }: Scoring,
  picture: Float32Array,
  marks: Map<string, boolean>,
): Scored {
  const watermark = watermarkOf(picture, model);
  return {
    tags: score(picture, { lessons, marks }),
    quality: watermark === null ? {} : { watermark },
  };
}

/** Scores the stored embeddings of assets, by their ids. No picture is read. */
export async function scoreStored(
  db: Db,
  scoring: Scoring,
  ids: string[],
): Promise<Map<string, Scores>> {
  const scores = new Map<string, Scores>();
  if (ids.length === 0) return scores;
  const rows = await db
    .selectFrom('assets')
    .crossJoin('embeddings')
    .select(['id', 'assetSeq', 'embeddings.arrival', 'vector', 'model'])
    .whereRef('embeddings.assetSeq', '=', 'assets.seq')
    .where('id', 'in', ids)
    .execute();
  const marks = await marksOf(
    db,
    rows.map(({ assetSeq }) => assetSeq),
  );
  for (const [index, { id, model, ...row }] of rows.entries()) {
    if (model !== scoring.model) continue;
    if (index % SCORED_WITHOUT_A_BREAK === 0) await setImmediate();
    const scored = scoreOne(scoring, unit(vectorOf(row.vector)), marks(row));
    scores.set(id, (scores.get(id) ?? new Map<number, Scored>()).set(row.arrival, scored));
  }
  return scores;
}

/** Gives a function that says which terms a version is an example or a counter-example of. */
export async function marksOf(
  db: Db,
  assetSeqs: number[],
): Promise<(version: { assetSeq: number; arrival: number }) => Map<string, boolean>> {
  const rows = await db
    .selectFrom('examples')
    .selectAll()
    .where('assetSeq', 'in', [0, ...assetSeqs])
    .execute();
  return ({ assetSeq, arrival }) =>
    new Map(
      rows
        .filter((row) => row.assetSeq === assetSeq && row.arrival === arrival)
        .map(({ term, isExample }) => [term, isExample === 1]),
    );
}
