import { sql, type RawBuilder, type SqlBool, type SelectQueryBuilder } from 'kysely';
import { now, type Db } from '../../storage/catalog/catalog.ts';
import { IS_NEWEST_VERSION } from '../../storage/catalog/conditions.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import type { Caller } from '../access/caller.ts';
import type { Filter } from './filter.ts';

// Filters about approval and rights, as subqueries for a query on `assets`.

type Subquery = SelectQueryBuilder<Tables, never, { assetId: string }>;

/** Has a row if the asset's newest version waits at the stage that the filter asks for. */
export function waitingVersion(
  db: Db,
  { stage, waitsForMe }: Filter,
  { name, groups }: Caller,
): Subquery {
  let version = db.selectFrom('versions').select('versions.assetId').where(IS_NEWEST_VERSION);
  if (stage) version = version.where('stage', '=', stage);
  if (!waitsForMe) return version;
  return version
    .where((eb) =>
      eb.or([eb('stageGroup', 'is', null), ...groups.map((group) => eb('stageGroup', '=', group))]),
    )
    .where((eb) =>
      eb.not(
        eb.exists(
          eb
            .selectFrom('decisions')
            .select('id')
            .whereRef('decisions.assetId', '=', 'versions.assetId')
            .whereRef('decisions.arrival', '=', 'versions.arrival')
            .whereRef('decisions.review', '=', 'versions.review')
            .where('isSetAside', '=', 0)
            .where('route', '!=', 'signal')
            .where('approver', '=', name),
        ),
      ),
    );
}

export function expiringAssets(db: Db, by: string): Subquery {
  return db
    .selectFrom('snapshots as live')
    .select('live.assetId')
    .where('live.expiresAt', '>', now())
    .where('live.expiresAt', '<=', by);
}

/** The other assets that have shown the same picture as this one, in any version of either. */
export function assetsWithSamePicture(db: Db, assetId: string): Subquery {
  const own = db.selectFrom('versions').select('fingerprintSeq').where('assetId', '=', assetId);
  return db
    .selectFrom('versions')
    .select('assetId')
    .where('fingerprintSeq', 'in', own)
    .where('assetId', '!=', assetId);
}

/** For `assets`: whether any person has approved the live file, or only rules have. */
export function isApprovedBy(approver: 'rule' | 'person'): RawBuilder<SqlBool> {
  return sql`exists (select 1 from snapshots as live where live.asset_id = assets.id
    and ${sql.raw(approver === 'rule' ? 'not' : '')} exists (select 1 from decisions
      where decisions.asset_id = live.asset_id and decisions.arrival = live.arrival
      and decision = 'approve' and route != 'rule' and is_set_aside = 0))`;
}
