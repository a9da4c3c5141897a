import { hashesOfUrl } from '../../processing/fetching/locations.ts';
import { dropBlob } from '../../storage/blobs/blobs.ts';
import { now, type Tx } from '../../storage/catalog/catalog.ts';
import { feedOf } from '../../storage/catalog/feed-of.ts';
import { writeEntry } from '../../storage/catalog/journal.ts';
import { requestHousekeeping } from '../../storage/catalog/outbox.ts';
import type { Asset } from '../../storage/catalog/tables.ts';
import { dropFingerprintsOf } from '../duplicates/fingerprints.ts';
import type { StoredDescription } from '../runs/description.ts';
import { outdateLessonsOf } from '../teaching/examples.ts';
import { requireAction } from './actions.ts';
import type { Rules } from './draft.ts';
import type { AssetState } from '../records/state.ts';

/** Destroys a deleted asset, and the blobs that nothing else uses. This cannot be undone. */
export async function purge(tx: Tx, { config }: Rules, state: AssetState): Promise<void> {
  const { db, caller } = tx;
  requireAction({ ...state, config, caller, now: now() }, 'purge');
  const { asset } = state;
  await leaveTombstone(tx, asset);
  const hashes = await hashesOf(tx, asset);
  await writeEntry(tx, 'purged', asset.id, { path: asset.path });
  await outdateLessonsOf(db, asset.seq, { isPurged: true });
  await dropFingerprintsOf(tx, asset.id);
  await db
    .updateTable('importItems')
    .set({ before: null })
    .where('assetId', '=', asset.id)
    .execute();
  await db.deleteFrom('assets').where('id', '=', asset.id).execute();
  for (const index of ['search', 'liveSearch'] as const)
    await tx.engine.indexWords(db, index, asset.seq, []);

  // The loop adds to the set as it goes: each original adds the renditions once made from it.
  for (const sha256 of hashes) {
    await tx.engine.lock(db, `blob ${sha256}`);
    if (await isBlobUsed(tx, sha256)) continue;
    const results = await db
      .deleteFrom('results')
      .where('sha256', '=', sha256)
      .returning('result')
      .execute();
    for (const { result } of results) {
      for (const made of (result as Partial<StoredDescription>).renditions ?? [])
        hashes.add(made.sha256);
    }
    await dropBlob(tx, sha256);
  }
  await requestHousekeeping(tx);
}

/** Keeps a feed from bringing the asset back. */
async function leaveTombstone({ db }: Tx, asset: Asset): Promise<void> {
  if (feedOf(asset) === null || asset.externalId === null) return;
  const lastFromFeed = await db
    .selectFrom('versions')
    .select(['url', 'sha256'])
    .where('assetId', '=', asset.id)
    .where('url', 'is not', null)
    .orderBy('arrival', 'desc')
    .executeTakeFirst();
  await db
    .insertInto('tombstones')
    .values({
      space: asset.space,
      externalId: asset.externalId,
      urlHashes: lastFromFeed?.url ? hashesOfUrl(lastFromFeed.url).join() : null,
      contentRevision: asset.contentRevision,
      sha256: lastFromFeed?.sha256 ?? null,
    })
    .execute();
}

async function hashesOf({ db }: Tx, { id }: Asset): Promise<Set<string>> {
  const versions = await db
    .selectFrom('versions')
    .select(['sha256', 'sidecarSha256'])
    .where('assetId', '=', id)
    .execute();
  const renditions = await db
    .selectFrom('renditions')
    .select('sha256')
    .where('assetId', '=', id)
    .union(db.selectFrom('liveRenditions').select('sha256').where('assetId', '=', id))
    .execute();
  const sidecars = await db
    .selectFrom('revisions')
    .select('sidecarSha256')
    .where('assetId', '=', id)
    .execute();
  const hashes = [...versions, ...renditions, ...sidecars].flatMap((row) =>
    Object.values<string | null>(row),
  );
  return new Set(hashes.filter((sha256) => sha256 !== null));
}

export async function isBlobUsed({ db }: Tx, sha256: string): Promise<boolean> {
  const user = await db
    .selectFrom('versions')
    .select('assetId')
    .where('sha256', '=', sha256)
    .unionAll(db.selectFrom('versions').select('assetId').where('sidecarSha256', '=', sha256))
    .unionAll(db.selectFrom('revisions').select('assetId').where('sidecarSha256', '=', sha256))
    .unionAll(db.selectFrom('renditions').select('assetId').where('sha256', '=', sha256))
    .unionAll(db.selectFrom('liveRenditions').select('assetId').where('sha256', '=', sha256))
    .limit(1)
    .executeTakeFirst();
  return user !== undefined;
}
