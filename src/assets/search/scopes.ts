import { sql, type SelectQueryBuilder, type Expression, type SqlBool } from 'kysely';
import { now, type Catalog, type SearchIndex } from '../../storage/catalog/catalog.ts';
import { HAS_REJECTED_PROPOSAL } from '../../storage/catalog/conditions.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import { ADMIN, hasRole, type Caller } from '../access/caller.ts';
import { duplicateIds } from '../duplicates/duplicates.ts';
import {
  facetToken,
  waitsFor,
  ANY_FAILED_CHECK,
  EVERY_ASSET,
  type Facet,
} from '../indexing/facets.ts';
import { isPublic, availabilityInSql, type Availability } from '../release/availability.ts';
import {
  waitingVersion,
  assetsWithSamePicture,
  expiringAssets,
  isApprovedBy,
} from './by-review.ts';
import { deferredAssets, failedAssets } from './by-step.ts';
import { waitsForSpotCheck } from '../checks/drawn.ts';
import { tokensAsked, type Filter } from './filter.ts';
import { parseQuery } from './query.ts';

const MOST_LOOKED_UP = 500;

/** Filters that find nothing among the assets of which a caller sees only the approved state. */
const ABOUT_HISTORY = [
  'failedStep',
  'cause',
  'deleted',
  'mine',
  'duplicates',
  'untagged',
  'undescribed',
  'exampleOf',
  'approvedBy',
  'spotCheck',
  'noFailedCheck',
  'counterExampleOf',
  'stage',
  'waitsForMe',
  'samePictureAs',
] as const;

export type Source = Pick<Catalog, 'db' | 'engine'>;
/** `closeness` keeps only the matches that meet exactly that many of the query's `closer` conditions. */
type Narrowed = Filter & { closeness?: number };
type AssetQuery = SelectQueryBuilder<Tables, 'assets', object>;

/**
 * A query for part of what a caller may see. Sorting and paging by `order` lets the index scan stop
 * early.
 */
export interface SearchScope {
  index: SearchIndex;
  query: AssetQuery;
  order: 'assets.seq';
  /** The column that says which version of an asset is seen. */
  arrival: 'assets.arrival';
  hasPrefix: boolean;
}

/** Counting stops at `most` in each scope. */
export async function countUpTo(
  { db }: Source,
  scopes: SearchScope[],
  most: number,
): Promise<number> {
  let total = 0;
  for (const { query } of scopes) {
    const { count } = await db
      .selectFrom(query.select('assets.seq').limit(most).as('counted'))
      .select((eb) => eb.fn.countAll<number>().as('count'))
      .executeTakeFirstOrThrow();
    total += count;
  }
  return total;
}

/**
 * Restricts the scopes to these assets. For a few, SQLite looks each one up in the index. For many,
 * or for a prefix search, a single pass is faster.
 */
export function narrowedTo(scopes: SearchScope[], seqs: number[]): SearchScope[] {
  if (seqs.length === 0) return [];
  const wanted = seqs.length === 1 ? seqs.map(asInteger) : seqs;
  return scopes.map((scope) => {
    const column = scope.hasPrefix || seqs.length > MOST_LOOKED_UP ? 'assets.seq' : scope.order;
    return { ...scope, query: scope.query.where(column, 'in', wanted) };
  });
}

/** Numbers reach SQLite as floats, and its text index ignores a test for equality with a float. */
export function asInteger(seq: number): Expression<number> {
  return sql`cast(${seq} as bigint)`;
}

/** The scopes that together cover every match that the caller may see. They do not overlap. */
export function scopesFor(
  source: Source,
  filter: Narrowed,
  caller: Caller,
  onlyId?: string,
): SearchScope[] {
  const scopes = hasRole(caller, 'contributor')
    ? [fullAccessScope(source, filter, caller, onlyId)]
    : [];
  const { status = 'approved', availability = 'public' } = filter;
  const asksAboutHistory = ABOUT_HISTORY.some((name) => filter[name]);
  if (
    hasRole(caller, 'approver') ||
    status !== 'approved' ||
    availability !== 'public' ||
    asksAboutHistory
  )
    return scopes;

  const { query, ...scope } = scopeOn(source, 'liveSearch', filter, caller, []);
  const released = query
    .innerJoin('snapshots', 'snapshots.assetId', 'assets.id')
    .where(isPublic())
    .$if(caller.role === 'contributor', (it) => it.where('uploadedBy', '!=', caller.name));
  return [
    ...scopes,
    { ...scope, query: released, arrival: 'snapshots.arrival' as SearchScope['arrival'] },
  ];
}

/** The assets that the caller may see in full. `onlyId` restricts the subqueries to one asset. */
export function fullAccessScope(
  source: Source,
  filter: Filter,
  caller = ADMIN,
  onlyId?: string,
): SearchScope {
  const isOwnOnly = filter.mine === true || !hasRole(caller, 'approver');
  const scope = scopeOn(source, filter.live ? 'liveSearch' : 'search', filter, caller, [
    ...(isOwnOnly ? [[{ key: 'uploader', value: caller.name } as const]] : []),
    ...(filter.waitsForMe ? [[null, ...caller.groups].map(waitsFor)] : []),
  ]);
  const isDeleted = filter.deleted ?? filter.availability === 'deleted';
  let { query } = scope;
  if (isDeleted || !filter.withDeleted)
    query = query.where('deletedAt', isDeleted ? 'is not' : 'is', null);
  if (isDeleted && caller.role !== 'admin') query = query.where((eb) => eb.lit(false));
  // The index may still hold the uploads of a removed account that had this name.
  if (isOwnOnly) query = query.where('uploadedBy', '=', caller.name);
  if (filter.exceptOwn) query = query.where('uploadedBy', '!=', caller.name);
  if (filter.exceptRetired) query = query.where('retiredAt', 'is', null);
  if (filter.availability) query = query.where(hasAvailability([filter.availability]));
  if (filter.inUse) query = query.where(hasAvailability(['public', 'embargoed']));
  if (filter.live) query = query.where('liveRevision', 'is not', null);
  if (filter.status) query = query.where('assets.status', '=', filter.status);
  if (filter.failedStep ?? filter.cause)
    query = query.where('assets.id', 'in', failedAssets(source.db, filter, onlyId));
  if (filter.duplicates)
    query = query.where('assets.id', 'in', duplicateIds(source.db, caller, onlyId));
  if (filter.untagged)
    query = query.where('assets.id', 'in', deferredAssets(source.db, 'tag', onlyId));
  if (filter.undescribed)
    query = query.where('assets.id', 'in', deferredAssets(source.db, 'describe', onlyId));
  // A sender who knew what is drawn could replace it.
  if (filter.spotCheck)
    query = query
      .where(waitsForSpotCheck(filter.drawnFrom))
      .where((eb) => eb.lit(hasRole(caller, 'approver')));
  if (filter.approvedBy) query = query.where(isApprovedBy(filter.approvedBy));
  const marked = source.db.selectFrom('examples').select('assetSeq');
  if (filter.isTaught) query = query.where('assets.seq', 'in', marked);
  for (const [term, is] of [
    [filter.exampleOf, 1],
    [filter.counterExampleOf, 0],
  ] as const)
    if (term)
      query = query.where(
        'assets.seq',
        'in',
        marked.where('term', '=', term).where('isExample', '=', is),
      );
  if (filter.stage ?? filter.waitsForMe) {
    query = query
      .where('assets.status', '=', 'awaiting_approval')
      .where((eb) => eb.exists(waitingVersion(source.db, filter, caller)));
  }
  if (filter.samePictureAs)
    query = query.where('assets.id', 'in', assetsWithSamePicture(source.db, filter.samePictureAs));
  return { ...scope, query };
}

function scopeOn(
  { db, engine }: Source,
  index: SearchIndex,
  filter: Narrowed,
  { name, folders }: Caller,
  more: Facet[][],
): SearchScope {
  const inFolders = folders ? [folders.map((value): Facet => ({ key: 'folder', value }))] : [];
  const { wanted, unwanted, closer } = parseQuery(filter.q ?? '');
  const hasNoWords = wanted.length + unwanted.length === 0;
  const groups = [
    ...wanted,
    ...tokensAsked(filter),
    ...[...inFolders, ...more].map((anyOf) => anyOf.map(facetToken)),
  ];
  if (filter.closeness !== undefined) {
    groups.push(...closer.slice(0, filter.closeness).flat());
    unwanted.push(...closer.slice(filter.closeness, filter.closeness + 1));
  }
  if (filter.noFailedCheck) unwanted.push([[facetToken(ANY_FAILED_CHECK)]]);
  if (groups.length === 0 && unwanted.length > 0) groups.push([EVERY_ASSET]);
  // Filter by status in the index, or a rare status would mean checking every text match.
  if (groups.length > 0 && filter.status && index === 'search') {
    groups.push([facetToken({ key: 'status', value: filter.status })]);
  }
  const inBatch = db
    .selectFrom('batchAssets')
    .select('seq as hit')
    .where('batchId', '=', filter.batch ?? '');

  let query: AssetQuery = db.selectFrom('assets');
  let order = 'assets.seq';
  if (groups.length > 0 || filter.batch) {
    // Start from the hits, in their own order, so that the query reads only as many as the page
    // needs.
    const hits = groups.length > 0 ? engine.hits(index, groups, unwanted) : inBatch;
    const joined = db.selectFrom(sql<{ hit: number }>`${hits}`.as('hits')).crossJoin('assets');
    query = joined.whereRef('assets.seq', '=', 'hits.hit');
    order = 'hits.hit';
  }
  if (groups.length > 0 && filter.batch)
    query = query.where((eb) =>
      eb.exists(inBatch.where('seq', '=', sql.ref<number>('assets.seq'))),
    );
  if (filter.q?.trim() && hasNoWords) query = query.where((eb) => eb.lit(false));
  if (filter.expiresBy)
    query = query.where('assets.id', 'in', expiringAssets(db, filter.expiresBy));
  if (filter.collection)
    query = query.where(
      'assets.id',
      'in',
      db
        .selectFrom('collectionAssets')
        .select('assetId')
        .where('collectionId', '=', filter.collection),
    );
  if (filter.myRejected) query = query.where('proposedBy', '=', name).where(HAS_REJECTED_PROPOSAL);
  if (filter.ids) query = query.where('assets.id', 'in', [filter.ids].flat());
  if (filter.feed) query = query.where('space', '=', filter.feed);
  if (filter.externalId) query = query.where('externalId', '=', filter.externalId);
  return {
    index,
    query,
    order: order as SearchScope['order'],
    arrival: 'assets.arrival',
    hasPrefix: [groups, unwanted].flat(3).some((token) => token.endsWith('*')),
  };
}

function hasAvailability(wanted: Availability[]): Expression<SqlBool> {
  return sql`(select ${availabilityInSql(now())} from (select 1) as one
    left join snapshots on snapshots.asset_id = assets.id) in (${sql.join(wanted)})`;
}
