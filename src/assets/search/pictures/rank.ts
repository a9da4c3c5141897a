import { chunks } from '../../../platform/chunks.ts';
import type { PictureQuery } from '../../../processing/tagging/tagger.ts';
import { dot, lengthOf } from '../../../processing/tagging/vectors.ts';
import type { Catalog } from '../../../storage/catalog/catalog.ts';
import type { Caller } from '../../access/caller.ts';
import type { Filter } from '../filter.ts';
import { countUpTo, scopesFor, narrowedTo, type SearchScope } from '../scopes.ts';
import { vectorOf } from './embeddings.ts';
import type { VectorIndex } from './vector-index.ts';

const MOST_MATCHES = 200;

/** Weak matches are included only to pad the results to this length. */
const FILLED_TO = 12;

/**
 * The size of each search round. If the filter matches no more assets than this, all are compared
 * directly. Otherwise the index returns this many nearest pictures, which are then filtered. If too
 * few remain, the next round runs.
 */
const ROUNDS = [5000, 40_000];

const INDEX_WAIT_MS = 5000;
const BATCH = 5000;

export interface RankRequest {
  query: PictureQuery;
  filter: Filter;
  caller: Caller;
  /** The `seq` of an asset to leave out. */
  except?: number;
}

export interface Match {
  seq: number;
  similarity: number;
  isWeak: boolean;
}

export interface Ranking {
  /** The best first. */
  matches: Match[];
  /** There may be more. */
  isCapped: boolean;
  /** Below 1 while the index is being built, and so lacks some pictures. */
  shareIndexed: number;
}

/**
 * Ranks the assets that match the filter and that the caller may see. Each is ranked by the picture
 * of the version that is visible to the caller.
 */
export async function rankPictures(
  catalog: Catalog,
  indexFor: (query: PictureQuery) => Promise<VectorIndex>,
  request: RankRequest,
  rounds = ROUNDS,
): Promise<Ranking> {
  const { query, filter, caller } = request;
  const scopes = scopesFor(catalog, filter, caller);
  let found = { matches: [] as Match[], isCapped: true };
  let shareIndexed = 1;
  for (const size of rounds) {
    if ((await countUpTo(catalog, scopes, size + 1)) <= size) {
      return best({ matches: await compare(scopes, request), isCapped: false, shareIndexed: 1 });
    }
    const index = await indexFor(query);
    shareIndexed = await index.update(INDEX_WAIT_MS);
    found = await compareNearest(catalog, index, size, scopes, request);
    if (!found.isCapped || found.matches.length >= MOST_MATCHES) break;
  }
  return best({ ...found, shareIndexed });
}

async function compareNearest(
  { db }: Catalog,
  index: VectorIndex,
  count: number,
  scopes: SearchScope[],
  request: RankRequest,
): Promise<Omit<Ranking, 'shareIndexed'>> {
  const { vector, good, weak } = request.query;
  const nearest = index.nearest(vector, count);
  const matches = new Map<number, Match>();
  // Unless the filter is narrow, the first few are enough.
  const first = nearest.slice(0, MOST_MATCHES + 50);
  for (const neighbours of [
    ...chunks(first, BATCH),
    ...chunks(nearest.slice(first.length), BATCH),
  ]) {
    const wanted = matches.size < FILLED_TO ? weak : good;
    if (neighbours[0]!.similarity < wanted)
      return { matches: [...matches.values()], isCapped: false };
    const places = new Map(neighbours.map(({ key }, place) => [key, place]));
    const holders = await db
      .selectFrom('embeddings')
      .select(['assetSeq', 'key'])
      .where('key', 'in', [...places.keys()])
      .execute();
    // Thousands of assets may share a picture, such as a placeholder, so check the best matches
    // first.
    holders.sort((one, other) => places.get(one.key)! - places.get(other.key)!);
    for (const some of chunks(holders, BATCH)) {
      const seqs = some.map(({ assetSeq }) => assetSeq);
      for (const match of await compare(narrowedTo(scopes, seqs), request))
        matches.set(match.seq, match);
      if (matches.size >= MOST_MATCHES) return { matches: [...matches.values()], isCapped: true };
    }
  }
  return { matches: [...matches.values()], isCapped: nearest.length === count };
}

/** Compares the query with the picture of every asset in the scopes. */
async function compare(scopes: SearchScope[], { query, except }: RankRequest): Promise<Match[]> {
  const matches: Match[] = [];
  for (const { query: assets, arrival } of scopes) {
    const rows = await assets
      .crossJoin('embeddings')
      .whereRef('embeddings.assetSeq', '=', 'assets.seq')
      .whereRef('embeddings.arrival', '=', arrival)
      .select(['assets.seq', 'embeddings.model', 'embeddings.vector'])
      .execute();
    for (const { seq, model, vector } of rows) {
      if (model !== query.model || seq === except) continue;
      const picture = vectorOf(vector);
      const similarity = dot(query.vector, picture) / lengthOf(picture);
      if (similarity >= query.weak)
        matches.push({ seq, similarity, isWeak: similarity < query.good });
    }
  }
  return matches;
}

function best({ matches, isCapped, shareIndexed }: Ranking): Ranking {
  const ranked = matches
    .sort((one, other) => other.similarity - one.similarity || other.seq - one.seq)
    .filter(({ isWeak }, place) => !isWeak || place < FILLED_TO);
  return {
    matches: ranked.slice(0, MOST_MATCHES),
    isCapped: ranked.length > MOST_MATCHES || (isCapped && !ranked.at(-1)?.isWeak),
    shareIndexed,
  };
}
