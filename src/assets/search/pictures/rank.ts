import { chunks } from '../../../platform/chunks.ts';
import type { PictureQuery } from '../../../processing/tagging/tagger.ts';
import { dot, lengthOf, vectorOf } from '../../../processing/tagging/vectors.ts';
import type { Catalog } from '../../../storage/catalog/catalog.ts';
import type { Caller } from '../../access/caller.ts';
import type { Filter } from '../filter.ts';
import { countUpTo, scopesFor, narrowedTo, type SearchScope } from '../scopes.ts';
import type { LoadedVectors } from './loaded-vectors.ts';
import { bestFirst, type Scored } from './shortlist.ts';

const MOST_MATCHES = 200;

/** Weak matches are included only to pad the results to this length. */
const FILLED_TO = 12;

/** How many assets' embeddings one query reads from the catalog. */
const BATCH = 5000;

export interface RankRequest {
  query: PictureQuery;
  filter: Filter;
  caller: Caller;
  /** The `seq` of each asset to leave out. */
  except?: number[];
}

export interface Match extends Scored {
  isWeak: boolean;
}

export interface Ranking {
  /** The best first. */
  matches: Match[];
  /** There are more. */
  isCapped: boolean;
}

/**
 * Ranks the assets that match the filter and that the caller may see. Each is ranked by the picture
 * of the version that is visible to the caller. Every path here gives the same result as comparing
 * them all, so `batch` changes only the time that it takes.
 */
export async function rankPictures(
  catalog: Catalog,
  vectors: LoadedVectors,
  request: RankRequest,
  batch = BATCH,
): Promise<Ranking> {
  const { query, filter, caller } = request;
  const scopes = scopesFor(catalog, filter, caller);
  if ((await countUpTo(catalog, scopes, batch + 1)) <= batch)
    return rankingOf(await compare(scopes, request));

  /** Undefined if an asset beyond the nearest `count` could change the ranking. */
  async function rankNearest(count: number, among?: Set<number>): Promise<Ranking | undefined> {
    const nearest = vectors.nearest(query, count, among);
    const matches: Match[] = [];
    for (const seqs of chunks([...new Set(nearest.map(({ seq }) => seq))], batch))
      matches.push(...(await compare(narrowedTo(scopes, seqs), request)));
    const last = nearest[count - 1];
    if (!last) return rankingOf(matches);
    // A match that ranks after the last was listed for another of its vectors, and may have rivals.
    const certain = matches.filter((match) => bestFirst(match, last) <= 0);
    const ranking = rankingOf(certain);
    const isFilled = certain.length >= FILLED_TO && last.similarity < query.good;
    return ranking.isCapped || isFilled ? ranking : undefined;
  }

  await vectors.catchUp();
  const few = Math.ceil(batch / 10);
  let ranking = (await rankNearest(few)) ?? (await rankNearest(batch));
  if (ranking) return ranking;
  // The filter keeps few of the nearest pictures, so it pays to list all that it keeps.
  const kept = await seqsIn(scopes);
  for (let count = few; !ranking; count *= 10) ranking = await rankNearest(count, kept);
  return ranking;
}

async function seqsIn(scopes: SearchScope[]): Promise<Set<number>> {
  const seqs = new Set<number>();
  for (const { query } of scopes)
    for (const { seq } of await query.select('assets.seq').execute()) seqs.add(seq);
  return seqs;
}

/** Compares the query with the picture of every asset in the scopes. */
async function compare(scopes: SearchScope[], { query, except }: RankRequest): Promise<Match[]> {
  const leftOut = new Set(except);
  const matches: Match[] = [];
  for (const { query: assets, arrival } of scopes) {
    const rows = await assets
      .crossJoin('embeddings')
      .whereRef('embeddings.assetSeq', '=', 'assets.seq')
      .whereRef('embeddings.arrival', '=', arrival)
      .select(['assets.seq', 'embeddings.model', 'embeddings.vector'])
      .execute();
    for (const { seq, model, vector } of rows) {
      if (model !== query.model || leftOut.has(seq)) continue;
      const picture = vectorOf(vector);
      const similarity = dot(query.vector, picture) / lengthOf(picture);
      if (similarity >= query.weak)
        matches.push({ seq, similarity, isWeak: similarity < query.good });
    }
  }
  return matches;
}

function rankingOf(matches: Match[]): Ranking {
  const ranked = matches
    .sort(bestFirst)
    .filter(({ isWeak }, place) => !isWeak || place < FILLED_TO);
  return { matches: ranked.slice(0, MOST_MATCHES), isCapped: ranked.length > MOST_MATCHES };
}
