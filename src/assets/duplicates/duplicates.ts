import {
  sql,
  type Expression,
  type RawBuilder,
  type SelectQueryBuilder,
  type SqlBool,
} from 'kysely';
import type { Db } from '../../storage/catalog/catalog.ts';
import { IS_NEWEST_VERSION, IS_NEWEST_OR_LIVE_VERSION } from '../../storage/catalog/conditions.ts';
import type { Tables, Version } from '../../storage/catalog/tables.ts';
import { hasRole, type Caller } from '../access/caller.ts';
import { isPublic } from '../release/availability.ts';

// A duplicate has the same bytes as an earlier asset. A near-duplicate shows the same picture but
// has different bytes.

/** A version that is live, or on its way there, of an asset that is not taken down. */
const IS_USABLE = sql<SqlBool>`assets.status not in ('held', 'retired', 'expired') and (
  versions.status in ('processing', 'awaiting_approval', 'approved')
  or versions.arrival in (select live.arrival from snapshots as live where live.asset_id = assets.id))`;

type Versions = SelectQueryBuilder<Tables, 'versions' | 'assets', object>;

/** The newest and the live version of each asset that is not deleted. */
function currentVersions(db: Db): Versions {
  return db
    .selectFrom('versions')
    .innerJoin('assets', (join) => join.on(IS_NEWEST_OR_LIVE_VERSION))
    .where('assets.deletedAt', 'is', null);
}

/** Returns the asset that has had these bytes the longest, or null if it is the version's own. */
export async function findOriginal(db: Db, version: Version): Promise<string | null> {
  const first = await currentVersions(db)
    .select('versions.assetId')
    .where('versions.sha256', '=', version.sha256)
    .orderBy('versions.storedAt')
    .orderBy('versions.assetId')
    .limit(1)
    .executeTakeFirst();
  return first && first.assetId !== version.assetId ? first.assetId : null;
}

/**
 * A subquery for the version that the outer query calls `own`: the earliest asset with the same
 * picture, provided that its bytes differ. It is computed at query time, so it is correct whichever
 * copy was processed first, and after the earlier asset is deleted or replaced.
 */
export function nearDuplicateOf(db: Db, caller: Caller): RawBuilder<string | null> {
  const idIfOtherBytes = sql`case when versions.sha256 != own.sha256 then versions.asset_id end`;
  const earliest = earlierWithSame(db, 'fingerprintSeq', caller)
    .orderBy('versions.pictureSince')
    .orderBy('versions.assetId')
    .limit(1);
  return sql`${earliest.select(idIfOtherBytes.as('id'))}`;
}

/**
 * The ids of duplicates and near-duplicates of assets that the caller can see and use. Deleting
 * them all leaves one copy of each. With `onlyId`, only that asset is checked.
 */
export function duplicateIds(db: Db, caller: Caller, onlyId?: string): Expression<string> {
  const shared = db.selectFrom('fingerprints').select('seq').where('isShared', '=', sql.lit(1));
  const copies = (
    column: 'sha256' | 'fingerprintSeq',
    isCandidate: Expression<SqlBool>,
  ): Expression<unknown> => {
    const usable = earlierWithSame(db, column, caller).where(IS_USABLE);
    return sql`select own.asset_id from versions as own
      where ${onlyId ? sql`own.asset_id = ${onlyId}` : isCandidate}
      and own.arrival = (select arrival from assets where id = own.asset_id)
      and exists ${usable.select('assets.id')}`;
  };
  // Both queries start from partial indexes, so assets that never had a copy cost nothing.
  return sql`(${copies('sha256', sql`own.duplicate_of is not null`)}
    union ${copies('fingerprintSeq', sql`own.fingerprint_seq in ${shared}`)})`;
}

/**
 * Finds earlier copies, but only those the caller may see, so that a duplicate flag never reveals a
 * hidden asset or version.
 */
function earlierWithSame(db: Db, column: 'sha256' | 'fingerprintSeq', caller: Caller): Versions {
  const earlier = currentVersions(db)
    .where(`versions.${column}`, '=', sql.ref<never>(`own.${column}`))
    .where('versions.assetId', '!=', sql.ref<string>('own.assetId'))
    .where(sql<SqlBool>`${arrivalOrder('versions')} < ${arrivalOrder('own')}`);
  const isInFolders = isInside(caller.folders, 'assets.path');
  if (hasRole(caller, 'approver')) return earlier.where(isInFolders);
  return earlier
    .leftJoin('snapshots', 'snapshots.assetId', 'assets.id')
    .where((eb) =>
      eb.or([
        eb.and([eb('assets.uploadedBy', '=', caller.name), IS_NEWEST_VERSION, isInFolders]),
        eb.and([
          eb('snapshots.arrival', '=', eb.ref('versions.arrival')),
          isPublic(),
          isInside(caller.folders, 'snapshots.path'),
        ]),
      ]),
    );
}

/**
 * Duplicates and near-duplicates use the same ordering, so that two assets are never flagged as
 * copies of each other.
 */
function arrivalOrder(table: 'versions' | 'own'): Expression<unknown> {
  return sql.raw(`(coalesce(${table}.picture_since, ${table}.stored_at), ${table}.asset_id)`);
}

function isInside(folders: string[] | null, path: string): Expression<SqlBool> {
  const prefixes = (folders ?? []).map(
    (folder) =>
      sql`substr(${sql.ref(path)}, 1, ${sql.lit([...folder].length + 1)}) = ${`${folder}/`}`,
  );
  return folders ? sql`(${sql.join([sql`false`, ...prefixes], sql` or `)})` : sql`true`;
}
