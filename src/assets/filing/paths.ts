import type { Db, Tx } from '../../storage/catalog/catalog.ts';
import type { Asset } from '../../storage/catalog/tables.ts';
import type { AssetState } from '../records/state.ts';
import { pathKey } from './names.ts';

/**
 * Reserves the asset's path and its live one, which is still served, and frees those that it had. If another
 * asset has one of them, this returns that path, and changes nothing.
 */
export async function claimPaths(
  tx: Tx,
  before: AssetState,
  after: AssetState,
): Promise<string | undefined> {
  const { db } = tx;
  const { asset } = after;
  const pathsOf = (state: AssetState): string[] =>
    [state.asset.path ?? [], state.snapshot?.path ?? []].flat();
  const keepOnly = (paths: string[]): Promise<unknown> =>
    db
      .deleteFrom('paths')
      .where('assetId', '=', asset.id)
      .where('key', 'not in', ['', ...paths.map(pathKey)])
      .execute();
  const [had, wanted] = [pathsOf(before), pathsOf(after)];

  for (const path of new Set(wanted.filter((each) => !had.includes(each)))) {
    if (await claim(tx, asset, path)) continue;
    await keepOnly(had);
    return path;
  }
  if (had.some((path) => !wanted.includes(path))) await keepOnly(wanted);
  if (before.snapshot && after.snapshot && before.snapshot.path !== after.snapshot.path)
    await rememberPath(tx, asset, before.snapshot.path);
  return undefined;
}

async function claim({ db }: Tx, asset: Asset, path: string): Promise<boolean> {
  const holder = await db
    .insertInto('paths')
    .values({ key: pathKey(path), assetId: asset.id })
    .onConflict((conflict) => conflict.column('key').doUpdateSet({ key: pathKey(path) }))
    .returning('assetId')
    .executeTakeFirstOrThrow();
  return holder.assetId === asset.id;
}

/** Finds the asset that has this path, either as its current path or as its snapshot's. */
export function holderOfPath(db: Db, path: string): Promise<Asset | undefined> {
  return db
    .selectFrom('paths')
    .innerJoin('assets', 'assets.id', 'paths.assetId')
    .selectAll('assets')
    .where('key', '=', pathKey(path))
    .executeTakeFirst();
}

/** Notes where an asset used to be live, so that links to that address can follow it. */
async function rememberPath({ db }: Tx, { id: assetId }: Asset, path: string): Promise<void> {
  await db
    .insertInto('formerPaths')
    .values({ key: pathKey(path), assetId })
    .onConflict((conflict) => conflict.column('key').doUpdateSet({ assetId }))
    .execute();
}

export async function formerHolderOf(db: Db, path: string): Promise<string | undefined> {
  const row = await db
    .selectFrom('formerPaths')
    .select('assetId')
    .where('key', '=', pathKey(path))
    .executeTakeFirst();
  return row?.assetId;
}
