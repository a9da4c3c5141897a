import { sql } from 'kysely';
import { ADMIN } from '../src/assets/access/caller.ts';
import type { Filter } from '../src/assets/search/filter.ts';
import { toBytes, vectorOf } from '../src/processing/tagging/vectors.ts';
import { LoadedVectors } from '../src/assets/search/pictures/loaded-vectors.ts';
import { PictureSearch } from '../src/assets/search/pictures/picture-search.ts';
import {
  rankPictures,
  type Ranking,
  type RankRequest,
} from '../src/assets/search/pictures/rank.ts';
import { plainScan } from '../src/assets/search/pictures/scan.ts';
import { dot, lengthOf } from '../src/processing/tagging/vectors.ts';
import type { Services } from '../src/runtime/services.ts';
import { percentile, rounded, timed } from './figures.ts';
import { MadeUpEmbeddings } from './made-up-embeddings.ts';

const [MODEL, FIRST, QUERIES_OF_A_KIND, PAGE] = ['made-up', 20, 10, 2000];

/** Each filter, and which of the assets that the search benchmark makes it keeps. */
const FILTERS: Record<string, [Filter, (seq: number) => boolean]> = {
  none: [{}, () => true],
  oneInTwenty: [{ meta: 'brand:3' }, (seq) => seq % 20 === 3],
};

interface Query {
  kind: 'looksLike' | 'similarTo';
  vector: Float32Array;
  /** To every picture as it is stored. */
  similarities: Float64Array;
}

/** For a catalog with that many assets. The text tower's time is left out. */
export async function benchPictureSearch(services: Services, count: number): Promise<void> {
  const madeUp = new MadeUpEmbeddings();
  const queries = Array.from({ length: 2 * QUERIES_OF_A_KIND }, (_, index): Query => {
    const [kind, vector] =
      index % 2
        ? (['looksLike', madeUp.text()] as const)
        : (['similarTo', madeUp.picture()] as const);
    return { kind, vector, similarities: new Float64Array(count) };
  });
  await fill(services, madeUp, count, queries);

  const search = new PictureSearch(services);
  const vectors = new LoadedVectors(services.catalog, plainScan);
  try {
    await measure('as installed', queries, (request) => search.rank(request));
    await measure('plain', queries, (request) => rankPictures(services.catalog, vectors, request));
  } finally {
    await search.close();
  }
}

async function measure(
  scan: string,
  queries: Query[],
  ranker: (request: RankRequest) => Promise<Ranking>,
): Promise<void> {
  const rank = (vector: Float32Array, filter: Filter): Promise<Ranking> =>
    ranker({ query: { model: MODEL, vector, good: -1, weak: -1 }, filter, caller: ADMIN });
  const [firstSearchMs] = await timed(() => rank(queries[0]!.vector, {}));
  console.log(rounded({ scan, firstSearchMs }));

  for (const [filterName, [filter, keeps]] of Object.entries(FILTERS)) {
    for (const name of ['looksLike', 'similarTo']) {
      const times: number[] = [];
      let found = 0;
      for (const { vector, similarities } of queries.filter(({ kind }) => kind === name)) {
        const [ms, { matches }] = await timed(() => rank(vector, filter));
        const truth = bestOf(similarities, keeps);
        found += matches.slice(0, FIRST).filter(({ seq }) => truth.includes(seq)).length;
        times.push(ms);
      }
      const [ms, recall] = [percentile(times, 0.5), found / FIRST / times.length];
      console.log(rounded({ scan, name, filter: filterName, ms, recall }));
    }
  }
}

/** Gives every asset an embedding. */
async function fill(
  { catalog }: Services,
  madeUp: MadeUpEmbeddings,
  count: number,
  queries: Query[],
): Promise<void> {
  for (let start = 0; start < count; start += PAGE) {
    const rows = Array.from({ length: Math.min(PAGE, count - start) }, (_, offset) => {
      const [place, row] = [
        start + offset,
        { model: MODEL, vector: Buffer.from(toBytes(madeUp.picture())) },
      ];
      const picture = vectorOf(row.vector);
      const length = lengthOf(picture);
      for (const { vector, similarities } of queries)
        similarities[place] = dot(vector, picture) / length;
      return { assetSeq: place + 1, arrival: 1, ...row };
    });
    await catalog.db.insertInto('embeddings').values(rows).execute();
  }
  if (catalog.engine.name === 'postgres') await sql`vacuum analyze embeddings`.execute(catalog.db);
}

function bestOf(similarities: Float64Array, keeps: (seq: number) => boolean): number[] {
  const kept = similarities.map((similarity, place) => (keeps(place + 1) ? similarity : -1));
  const least = kept.toSorted().at(-FIRST) ?? -1;
  return [...kept.keys()].filter((place) => kept[place]! >= least).map((place) => place + 1);
}
