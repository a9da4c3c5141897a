import { z } from 'zod';
import type { Caller } from '../access/caller.ts';
import type { Catalog, Tx } from '../catalog/catalog.ts';
import { ASSET_STATUSES, type Asset, type AssetStatus } from '../catalog/tables.ts';
import { Refusal } from '../errors.ts';
import { wholeLens } from '../search/find-assets.ts';

export const batchSchema = z.object({
  id: z.string(),
  total: z.int(),
  counts: z.record(z.enum(ASSET_STATUSES), z.int()),
});
export type Batch = z.output<typeof batchSchema>;

export async function describeBatch(catalog: Catalog, id: string, caller: Caller): Promise<Batch> {
  const rows = await wholeLens(catalog, { batch: id }, caller)
    .query.select((eb) => ['status', eb.fn.countAll<number>().as('count')])
    .groupBy('status')
    .execute();
  if (rows.length === 0) throw new Refusal('not-found', `There are no assets in batch ${id}.`);
  const counts = Object.fromEntries(
    ASSET_STATUSES.map((status) => [status, rows.find((row) => row.status === status)?.count ?? 0]),
  ) as Record<AssetStatus, number>;
  return { id, total: rows.reduce((sum, { count }) => sum + count, 0), counts };
}

export async function addToBatch({ db }: Tx, batchId: string, { seq }: Asset): Promise<void> {
  await db
    .insertInto('batchAssets')
    .values({ batchId, seq })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}
