import { z } from 'zod';
import type { Catalog } from '../catalog/catalog.ts';
import { STATUSES, type Status } from '../catalog/tables.ts';
import { Refusal } from '../errors.ts';
import { matchingAssets } from '../search/find-assets.ts';

export const batchSchema = z.object({
  id: z.string(),
  total: z.int(),
  counts: z.record(z.enum(STATUSES), z.int()),
});
export type Batch = z.output<typeof batchSchema>;

export async function describeBatch(catalog: Catalog, id: string): Promise<Batch> {
  const rows = await matchingAssets(catalog, { batch: id })
    .select((eb) => ['status', eb.fn.countAll<number>().as('count')])
    .groupBy('status')
    .execute();
  if (rows.length === 0) throw new Refusal('not-found', `There are no assets in batch ${id}.`);
  const counts = Object.fromEntries(
    STATUSES.map((status) => [status, rows.find((row) => row.status === status)?.count ?? 0]),
  ) as Record<Status, number>;
  return { id, total: rows.reduce((sum, { count }) => sum + count, 0), counts };
}
