import type { Caller } from '../access/caller.ts';
import { noSuchCursor } from '../search/find-assets.ts';
import type { Ranking } from '../search/pictures/rank.ts';
import type { Services } from '../services.ts';
import type { AssetPage } from './asset-schema.ts';
import { describeAssets } from './describe-assets.ts';

/** One page of a ranking. Its cursor is the number of matches before it. */
export async function describeMatches(
  services: Services,
  { matches, isCapped }: Ranking,
  { limit, cursor: written = '0' }: { limit: number; cursor?: string },
  caller: Caller,
): Promise<AssetPage> {
  if (!/^\d{1,9}$/.test(written)) throw noSuchCursor();
  const cursor = Number(written);
  const shown = matches.slice(cursor, cursor + limit);
  const seqs = shown.map(({ seq }) => seq);
  const query = services.catalog.db.selectFrom('assets').selectAll().where('seq', 'in', seqs);
  const assets = seqs.length > 0 ? await query.execute() : [];
  const views = await describeAssets(services, assets, caller);
  const items = shown.flatMap(({ seq, ...match }) => {
    const id = assets.find((asset) => asset.seq === seq)?.id;
    const view = views.find((each) => each.id === id);
    return view ? { ...view, match } : [];
  });

  const next = cursor + limit < matches.length ? String(cursor + limit) : null;
  return { items, total: matches.length, isCapped, next };
}
