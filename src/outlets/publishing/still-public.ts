import { findAsset } from '../../assets/records/records.ts';
import { causeOf } from '../../assets/steps/failure-cause.ts';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { isClosed } from '../../storage/catalog/closure.ts';
import { IS_BEING_REMOVED, IS_STILL_PUBLIC } from '../../storage/catalog/conditions.ts';
import { readMarker } from '../../storage/catalog/markers.ts';
import type { Publication } from '../../storage/catalog/tables.ts';
import type { Services } from '../services.ts';
import { destinationsOf } from './config.ts';
import { journalPublication, lockPublication, updatePublication } from './publications.ts';

/** Records why a removal is overdue. The first time, this also alerts the operators. */
export async function noteStillPublic(tx: Tx, row: Publication, reason: string): Promise<void> {
  if (row.cause === null)
    await journalPublication(tx, 'still_public', row, { path: row.path, error: reason });
  await updatePublication(tx, row, { error: reason, cause: `still public: ${causeOf(reason)}` });
}

const NOTED_AT_ONCE = 200;

/**
 * A removal reports no failure while the target hangs, while no worker runs it, or if its target
 * has left the settings.
 */
export async function noteSilentRemovals({ catalog, config }: Services): Promise<void> {
  const longAgo = now(-config.sweepEvery);
  const silent = await catalog.db
    .selectFrom('publications')
    .selectAll()
    .where(IS_BEING_REMOVED)
    .where('cause', 'is', null)
    .where((eb) =>
      eb('target', 'not in', ['', ...destinationsOf(config).keys()]).or(
        eb('state', '=', 'started')
          .and('removingSince', '<', longAgo)
          .and('updatedAt', '<', longAgo),
      ),
    )
    .limit(NOTED_AT_ONCE)
    .execute();
  for (const key of silent) {
    await catalog.write(async (tx) => {
      const row = await lockPublication(tx, key);
      if (!row?.removingSince || row.cause !== null) return;
      const reason = destinationsOf(config).has(row.target)
        ? 'The target has not answered, or no worker is publishing.'
        : await describeFormer(tx.db, row.target);
      await noteStillPublic(tx, row, reason);
    });
  }
}

async function describeFormer(db: Db, target: string): Promise<string> {
  const place = (await readMarker(db, `target ${target}`)) ?? target;
  return (
    `The target is no longer in the settings. Put ${place} back there, or remove its files and ` +
    `run \`millrace forget-target ${target}\`.`
  );
}

/**
 * Whether a file at the asset's path counts as still public when nothing shows whose it is. For an
 * ordinary deletion it is far more likely to be the user's own.
 */
export async function isWorthAnAlarm(db: Db, assetId: string): Promise<boolean> {
  return Boolean((await findAsset(db, assetId))?.heldAt) || isClosed(db);
}

/** The number of assets whose removal is overdue, for each target that has any. */
export function countStillPublic(db: Db): Promise<{ target: string; assets: number }[]> {
  return db
    .selectFrom('publications')
    .select((eb) => ['target', eb.fn.countAll<number>().as('assets')])
    .where(IS_STILL_PUBLIC)
    .groupBy('target')
    .execute();
}

export async function isStillPublic(db: Db, assetId: string): Promise<boolean> {
  const overdue = db.selectFrom('publications').select('target').where('assetId', '=', assetId);
  return (await overdue.where(IS_STILL_PUBLIC).executeTakeFirst()) !== undefined;
}

export async function hasQueuedRemovals(db: Db, target: string): Promise<boolean> {
  const queued = db
    .selectFrom('publications')
    .select('assetId')
    .where('target', '=', target)
    .where('state', '=', 'queued');
  return (await queued.where(IS_BEING_REMOVED).limit(1).executeTakeFirst()) !== undefined;
}
