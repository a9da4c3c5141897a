import { now, type Tx } from '../../storage/catalog/catalog.ts';
import { writeEntry } from '../../storage/catalog/journal.ts';
import type { Tables } from '../../storage/catalog/tables.ts';

/**
 * Records in each asset's audit trail that these links no longer show it. Call it while a link's
 * collection still has its assets. `only` names those that leave a link that goes on.
 */
export async function recordEndOfShares(
  tx: Tx,
  shares: Tables['shares'][],
  only?: string[],
): Promise<void> {
  for (const { id, assetIds, collectionId, expiresAt } of shares) {
    if (expiresAt <= now()) continue;
    for (const assetId of only ?? [...assetIds, ...(await membersOf(tx, collectionId))])
      await writeEntry(tx, 'share_revoked', assetId, { share: id });
  }
}

async function membersOf({ db }: Tx, collectionId: string | null): Promise<string[]> {
  if (collectionId === null) return [];
  const rows = await db
    .selectFrom('collectionAssets')
    .select('assetId')
    .where('collectionId', '=', collectionId)
    .execute();
  return rows.map(({ assetId }) => assetId);
}
