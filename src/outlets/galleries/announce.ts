import { findGallery } from '../../assets/galleries/find-gallery.ts';
import type { PublicChange } from '../../assets/galleries/public-change.ts';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { writeEntry } from '../../storage/catalog/journal.ts';
import type { Config } from '../services.ts';

// `gallery.changed` is written once for a burst of changes. The caller holds the journal's lock.

/** A gallery that never goes quiet is announced after this many times `quietFor`. */
const LONGEST_BURST = 12;
const PAGE = 100;

export async function noteChangedGalleries(
  { db }: Tx,
  config: Config,
  { galleries: keys = [] }: PublicChange,
): Promise<void> {
  const quietFor = config.galleries?.quietFor ?? 0;
  const [dueAt, latestAt] = [now(quietFor), now(LONGEST_BURST * quietFor)];
  for (const key of keys) {
    await db
      .insertInto('changedGalleries')
      .values({ key, dueAt, latestAt })
      .onConflict((conflict) =>
        conflict
          .column('key')
          .doUpdateSet({ dueAt })
          .where('changedGalleries.latestAt', '>', dueAt),
      )
      .execute();
  }
}

export async function galleriesToAnnounce(db: Db): Promise<string[]> {
  const due = db.selectFrom('changedGalleries').select('key').where('dueAt', '<=', now());
  return (await due.limit(PAGE).execute()).map(({ key }) => key);
}

/** Returns whether it has added to the journal. */
export async function announceGalleries(tx: Tx, config: Config): Promise<boolean> {
  const keys = await galleriesToAnnounce(tx.db);
  for (const key of keys) {
    const assetIds = (await findGallery(tx, config, key)).map(({ assetId }) => assetId);
    await writeEntry(tx, 'gallery.changed', key, { key, assetIds });
    await tx.db.deleteFrom('changedGalleries').where('key', '=', key).execute();
  }
  return keys.length > 0;
}
