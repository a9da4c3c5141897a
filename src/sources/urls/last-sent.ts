import { sql } from 'kysely';
import type { Fetched } from '../../assets/life-cycle/events/receive.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { Version } from '../../storage/catalog/tables.ts';

/** The last file that a version's sender has sent for its asset, with the last that it has said of it. What was undone is left out. */
export async function lastSentBy(
  db: Db,
  { assetId, receivedBy }: Pick<Version, 'assetId' | 'receivedBy'>,
): Promise<Fetched['lastSent']> {
  const revisions = await db
    .selectFrom('revisions')
    .innerJoin('versions', (join) =>
      join
        .onRef('versions.assetId', '=', 'revisions.assetId')
        .onRef('versions.arrival', '=', 'revisions.arrival'),
    )
    .selectAll('revisions')
    .select('versions.sha256')
    .select(
      sql<0 | 1 | boolean>`exists (select 1 from import_items where asset_id = revisions.asset_id
        and import_id = revisions.batch_id and undo_state = 'undone')`.as('isUndone'),
    )
    .where('revisions.assetId', '=', assetId)
    .orderBy('revisions.number')
    .execute();
  const own = revisions.filter(
    (revision) => revision.receivedBy === receivedBy && !revision.isUndone,
  );
  // It may since have sent metadata for someone else's file. A file's first revision is its sender's.
  const file = own.findLast((it) => it === revisions.find(({ arrival }) => arrival === it.arrival));
  return file && { ...(own.at(-1) ?? file), arrival: file.arrival, sha256: file.sha256 };
}
