import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import type { Tables } from '../../storage/catalog/tables.ts';

// An edit can change which renditions a version has, so the snapshot keeps its own list of them.

export type LiveRendition = Tables['liveRenditions'];

export function liveRenditionsOf(db: Db, assetIds: string[]): Promise<LiveRendition[]> {
  return db
    .selectFrom('liveRenditions')
    .selectAll()
    .where('assetId', 'in', assetIds)
    .orderBy('name')
    .execute();
}

export async function findLiveRendition(
  db: Db,
  { assetId }: { assetId: string },
  name: string,
): Promise<LiveRendition | undefined> {
  return (await liveRenditionsOf(db, [assetId])).find((rendition) => rendition.name === name);
}

/** Notes the renditions that were replaced. Housekeeping later removes those that nothing uses. */
export async function noteSuperseded(
  { db }: Tx,
  before: { sha256: string }[],
  after: { sha256: string }[],
): Promise<void> {
  for (const { sha256 } of before) {
    if (after.some((kept) => kept.sha256 === sha256)) continue;
    const supersededAt = now();
    await db
      .insertInto('supersededRenditions')
      .values({ sha256, supersededAt })
      .onConflict((conflict) => conflict.column('sha256').doUpdateSet({ supersededAt }))
      .execute();
  }
}
