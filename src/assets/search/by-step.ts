import { sql, type Expression, type SelectQueryBuilder, type SqlBool } from 'kysely';
import type { Db } from '../../storage/catalog/catalog.ts';
import { IS_STILL_PUBLIC } from '../../storage/catalog/conditions.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import type { Filter } from './filter.ts';

// Filters on the state of an asset's steps, as subqueries of asset ids.

type AssetIds = SelectQueryBuilder<Tables, never, { assetId: string }>;

/** Assets for which that step was deferred. Rejected and stopped ones are left out until they resume. */
export function deferredAssets(db: Db, step: 'tag' | 'describe', onlyId?: string): AssetIds {
  return db
    .selectFrom('steps')
    .crossJoin('assets as owner')
    .select('steps.assetId')
    .where(isAsset('steps.assetId', onlyId))
    .where('steps.name', '=', sql.lit(step))
    .where('steps.deferred', '=', sql.lit(1))
    .whereRef('owner.id', '=', 'steps.assetId')
    .whereRef('owner.arrival', '=', 'steps.arrival')
    .where('owner.deletedAt', 'is', null)
    .where('owner.status', 'in', ['awaiting_approval', 'approved', 'expired']);
}

export function failedAssets(
  db: Db,
  { failedStep = 'any', cause = '' }: Filter,
  onlyId?: string,
): AssetIds {
  const pattern = `%${cause.replace(/[!%_]/g, '!$&')}%`;
  const hasCause = sql<boolean>`cause like ${pattern} escape '!'`;
  const publications = db
    .selectFrom('publications')
    .select('assetId')
    .where(isAsset('assetId', onlyId))
    .where(hasCause);
  const inPublishing = publications
    .where('state', '=', sql.lit('failed'))
    .unionAll(publications.where(IS_STILL_PUBLIC));
  if (failedStep === 'publish') return inPublishing;
  const inSteps = db
    .selectFrom('steps')
    .innerJoin('assets as owner', 'owner.id', 'steps.assetId')
    .select('steps.assetId')
    .where(isAsset('steps.assetId', onlyId))
    .where('steps.state', '=', sql.lit('failed'))
    .where(hasCause)
    .where(sql<SqlBool>`steps.arrival in (owner.arrival, owner.incoming)`);
  return failedStep === 'any'
    ? inSteps.unionAll(db.selectFrom(inPublishing.as('failed')).select('assetId'))
    : inSteps.where('steps.name', '=', failedStep);
}

function isAsset(column: string, id: string | undefined): Expression<SqlBool> {
  return id === undefined ? sql`true` : sql`${sql.ref(column)} = ${id}`;
}
