import type { PublicChange } from '../../assets/galleries/public-change.ts';
import { factsOf, folderOf } from '../../assets/metadata/layers.ts';
import { findAsset, newestRecord } from '../../assets/records/records.ts';
import { factsOfReleased, findReleased } from '../../assets/release/released.ts';
import { textsOf } from '../../platform/metadata.ts';
import { matches } from '../../processing/rules/condition.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { EntryType } from '../../storage/catalog/journal.ts';
import type { Entry } from '../../storage/catalog/tables.ts';
import type { Subscription } from './config.ts';

/**
 * Once an asset has matched a subscription's filter, the subscriber gets these events for it, even
 * if its folder or metadata no longer match.
 */
const TAKEDOWNS = new Set<EntryType>([
  'asset.withdrawn',
  'asset.held',
  'asset.unpublished',
  'asset.expired',
  'asset.retired',
  'asset.deleted',
  'gallery.changed',
]);

/**
 * Whether an entry passes a subscription's folder and metadata filter. Assets that match are
 * recorded, so that their takedown events are sent later.
 */
export async function passesSubscriptionFilter(
  db: Db,
  subscription: string,
  filter: Subscription,
  entry: Entry,
): Promise<boolean> {
  if ((!filter.folder && !filter.metadata) || entry.type === 'import.finished') return true;
  if (await matchesNewestOrLive(db, filter, entry)) {
    await follow(db, subscription, entry.subject);
    return true;
  }
  if (!TAKEDOWNS.has(entry.type)) return false;
  const followed = await db
    .selectFrom('followed')
    .select('assetId')
    .where('subscription', '=', subscription)
    .where('assetId', '=', entry.subject)
    .execute();
  return followed.length > 0;
}

/** A matching asset that leaves a gallery is not among its members by the time that the gallery is announced. */
export async function followGalleries(
  db: Db,
  subscription: string,
  { folder, metadata }: Subscription,
  { subject, detail }: Entry,
): Promise<void> {
  const { galleries = [] } = detail as PublicChange;
  const asset = (folder ?? metadata) && galleries.length > 0 && (await findAsset(db, subject));
  if (!asset || !matches({ folder, metadata }, factsOf(await newestRecord(db, asset)))) return;
  for (const key of galleries) await follow(db, subscription, key);
}

async function follow(db: Db, subscription: string, subject: string): Promise<void> {
  await db
    .insertInto('followed')
    .values({ subscription, assetId: subject })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

async function matchesNewestOrLive(
  db: Db,
  { folder, metadata }: Subscription,
  { type, subject, detail }: Entry,
): Promise<boolean> {
  if (type === 'gallery.changed') {
    const members = await findReleased(db, ['', ...textsOf(detail.assetIds)]);
    return members.some((member) => matches({ folder, metadata }, factsOfReleased(member)));
  }
  const asset = metadata && (await findAsset(db, subject));
  const newest = asset
    ? factsOf(await newestRecord(db, asset))
    : { name: '', type: null, metadata: {} };
  const states = [
    { ...newest, folder: folderOf(detail.path as string | null) },
    ...(await findReleased(db, [subject])).map(factsOfReleased),
  ];
  return states.some((facts) => matches({ folder, metadata }, facts));
}
