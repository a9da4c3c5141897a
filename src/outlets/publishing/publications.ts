import type { PublicChange } from '../../assets/galleries/public-change.ts';
import { folderOf } from '../../assets/metadata/layers.ts';
import { findAsset, newestRecord } from '../../assets/records/records.ts';
import { factsOfReleased, findReleased, type Released } from '../../assets/release/released.ts';
import type { Metadata } from '../../platform/metadata.ts';
import { matches } from '../../processing/rules/condition.ts';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { isClosed } from '../../storage/catalog/closure.ts';
import { journal, writeEntry, type EntryType } from '../../storage/catalog/journal.ts';
import type { Entry, Publication } from '../../storage/catalog/tables.ts';
import type { Config } from '../services.ts';
import { CDN, type TargetConfig } from './config.ts';

// A publication is one asset on one target. A change only marks it for publishing, and the
// publisher reads the newest snapshot, so the order of changes and retries does not matter.

export interface PublicationKey {
  target: string;
  assetId: string;
}

/** The name of a target's cursor in the journal. */
export function publishCursorOf(target: string): string {
  return `publish ${target}`;
}

/** What the target should have of the asset now, if anything. */
export async function wantedOnTarget(
  db: Db,
  target: TargetConfig,
  assetId: string,
): Promise<Released | undefined> {
  const [released] = await findReleased(db, [assetId]);
  if (!released) return undefined;
  const facts = factsOfReleased(released);
  return matches({ folder: target.folder, metadata: target.metadata }, facts)
    ? released
    : undefined;
}

export function findPublication(
  db: Db,
  { target, assetId }: PublicationKey,
): Promise<Publication | undefined> {
  return db
    .selectFrom('publications')
    .selectAll()
    .where('target', '=', target)
    .where('assetId', '=', assetId)
    .executeTakeFirst();
}

export async function hasPublishedFiles(db: Db, target: string): Promise<boolean> {
  const out = await db
    .selectFrom('publications')
    .select('assetId')
    .where('target', '=', target)
    .where('published', 'is not', null)
    .limit(1)
    .execute();
  return out.length > 0;
}

export async function lockPublication(
  tx: Tx,
  key: PublicationKey,
): Promise<Publication | undefined> {
  await tx.engine.lock(tx.db, `publication ${key.target} ${key.assetId}`);
  return findPublication(tx.db, key);
}

export async function updatePublication(
  { db, workIn }: Tx,
  row: Publication,
  changes: Partial<Publication>,
): Promise<void> {
  await db
    .updateTable('publications')
    .set({ ...changes, updatedAt: now() })
    .where('target', '=', row.target)
    .where('assetId', '=', row.assetId)
    .execute();
  Object.assign(row, changes);
  // One that has ended makes room for the next.
  if (changes.state && changes.state !== 'started') workIn.add('publications');
}

interface Marking {
  catchUp?: boolean;
  only?: string;
  mayHaveWritten?: boolean;
  /**
   * The path of an asset that was just taken down. Targets that have no record of it are searched
   * there, since a restored catalog does not know what was published after its backup.
   */
  takenDownAt?: string;
}

/**
 * Queues the asset on each target that has it or should have it, and returns whether anything was
 * queued. Deferring delays only the first publication: a published asset is always kept up to date.
 */
export async function markChanged(
  tx: Tx,
  config: Config,
  assetId: string,
  marking: Marking = {},
): Promise<boolean> {
  let isQueued = false;
  for (const [target, settings] of config.publish) {
    if ((marking.only ?? target) !== target) continue;
    const key = { target, assetId };
    const row = await lockPublication(tx, key);
    const wanted = await wantedOnTarget(tx.db, settings, assetId);
    if (!wanted) {
      if (await markUnwanted(tx, settings, key, row, marking)) isQueued = true;
      continue;
    }
    const isDeferred =
      (settings.defer || config.feeds.get(wanted.space)?.publish === 'defer') &&
      !marking.catchUp &&
      (await awaitsFirstPublication(tx.db, row));
    const state = isDeferred ? 'deferred' : 'queued';
    isQueued ||= !isDeferred;
    if (row) await requeue(tx, row, state, row.published === null ? null : row.path);
    else await addPublication(tx, key, state);
  }
  if (marking.catchUp && config.delivery?.purge && !marking.only) {
    const purge = await lockPublication(tx, { target: CDN, assetId });
    if (purge?.removingSince) await queueRemoval(tx, purge, purge.path);
    isQueued ||= Boolean(purge?.removingSince);
  }
  return isQueued;
}

/** Queues a purge of the CDN for a `snapshot` entry. After a takedown, that is a removal. */
export async function markForPurge(tx: Tx, { subject: assetId, detail }: Entry): Promise<void> {
  const { wasPublic, galleries = [], path } = detail as PublicChange & { path: string | null };
  if (!wasPublic && galleries.length === 0) return;
  const key = { target: CDN, assetId };
  const row = (await lockPublication(tx, key)) ?? (await addPublication(tx, key, 'queued'));
  const [released] = await findReleased(tx.db, [assetId]);
  await (released ? requeue(tx, row, 'queued', null) : queueRemoval(tx, row, path));
}

async function markUnwanted(
  tx: Tx,
  settings: TargetConfig,
  key: PublicationKey,
  found: Publication | undefined,
  { catchUp, mayHaveWritten, takenDownAt }: Marking,
): Promise<boolean> {
  const facts = { name: '', type: null, metadata: {}, folder: folderOf(takenDownAt ?? null) };
  const searchAt = matches({ folder: settings.folder }, facts) ? takenDownAt : undefined;
  if (!searchAt && !mayHaveWritten && (!found || found.state === 'deferred')) {
    if (found) await updatePublication(tx, found, { state: 'done' });
    return false;
  }
  const row = found ?? (await addPublication(tx, key, 'queued'));
  const path = row.published === null ? (searchAt ?? row.path) : row.path;
  const isRemoval =
    mayHaveWritten ||
    (await mayBeOnTarget(tx.db, settings, row)) ||
    (searchAt !== undefined && (await isClosed(tx.db)));
  if (!isRemoval) await requeue(tx, row, 'queued', path);
  // A removal replaces a run that is under way, which may be waiting for its turn or hanging.
  else if (row.removingSince !== null && row.state === 'started' && !catchUp)
    await updatePublication(tx, row, { isStale: 1, path });
  else await queueRemoval(tx, row, path);
  return true;
}

/** Whether the publication only searches for files that the catalog has no record of. */
export function isSearch({ path, published }: Publication): boolean {
  return path !== null && published === null;
}

async function awaitsFirstPublication(db: Db, row: Publication | undefined): Promise<boolean> {
  if (!row || row.state === 'deferred') return true;
  if (row.published !== null || (row.state !== 'done' && !isSearch(row))) return false;
  const entries = await db
    .selectFrom('journal')
    .select(['type', 'detail'])
    .where('subject', '=', row.assetId)
    .execute();
  return !entries.some(
    ({ type, detail }) => type === 'asset.published' && detail.target === row.target,
  );
}

function addPublication(
  { db, workIn }: Tx,
  key: PublicationKey,
  state: Publication['state'],
): Promise<Publication> {
  const fresh = { run: 0, attempts: 0, failures: 0, isStale: 0, rechecks: 0 } as const;
  workIn.add('publications');
  return db
    .insertInto('publications')
    .values({ ...key, state, ...fresh, updatedAt: now() })
    .returningAll()
    .executeTakeFirstOrThrow();
}

function requeue(
  tx: Tx,
  row: Publication,
  state: Publication['state'],
  path: string | null,
): Promise<void> {
  return updatePublication(tx, row, {
    path,
    removingSince: null,
    ...(row.state === 'started' ? { isStale: 1 } : { state, error: null }),
  });
}

/** Publishing that failed or is under way may have written some files already. */
async function mayBeOnTarget(db: Db, { type }: TargetConfig, row: Publication): Promise<boolean> {
  if (row.published !== null || row.claim !== null || row.removingSince !== null) return true;
  const noted =
    type === 'aem'
      ? db
          .selectFrom('aemPlaces')
          .select('assetId')
          .where('assetId', '=', row.assetId)
          .where('isOwn', '=', 1)
      : db
          .selectFrom('publishedFiles')
          .select('assetId')
          .where('target', '=', row.target)
          .where('assetId', '=', row.assetId)
          .where('isWanted', '=', 1);
  return (await noted.executeTakeFirst()) !== undefined;
}

function queueRemoval(tx: Tx, row: Publication, path: string | null): Promise<void> {
  const begun = row.removingSince ? {} : { removingSince: now(), error: null, cause: null };
  return updatePublication(tx, row, { state: 'queued', path, ...begun });
}

/** Adds to the asset's journal. A purged asset has no record left, so its entry says less. */
export async function journalPublication(
  tx: Tx,
  type: EntryType,
  { assetId: id, target }: PublicationKey,
  more: Metadata,
): Promise<void> {
  const asset = await findAsset(tx.db, id);
  if (asset) await journal(tx, type, await newestRecord(tx.db, asset), { ...more, target });
  else await writeEntry(tx, type, id, { id, path: null, ...more, target });
}
