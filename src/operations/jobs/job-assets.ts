import { sql, type RawBuilder, type SelectQueryBuilder } from 'kysely';
import { ADMIN, type Caller } from '../../assets/access/caller.ts';
import {
  asInteger,
  fullAccessScope,
  scopesFor,
  type SearchScope,
  type Source,
} from '../../assets/search/scopes.ts';
import type { Scores } from '../../assets/teaching/score-stored.ts';
import { itemsToUndo, UNDO_ORDER } from '../../sources/feeds/undo.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import type { Asset, Tables, JobRow } from '../../storage/catalog/tables.ts';
import { folderMoveOf } from './crossing.ts';
import type { JobRequest } from './job-request.ts';

/** Some filters cost as much for one asset as for thousands, so large pages keep the queries few. */
const PAGE = 5000;

/** An asset that a job has found. `position` is its place in the job's order, which the cursor follows. */
export interface JobAsset extends Pick<Asset, 'id' | 'path' | 'updatedAt'> {
  position: number;
  /** Set beforehand, by a job that scores pictures again. */
  scores?: Scores;
}

interface Part {
  query: SelectQueryBuilder<Tables, 'assets', JobAsset>;
  order: RawBuilder<number>;
}

// The statuses `held` and `expired` hide how the proposal stands.
const IN_REVIEW = sql<boolean>`assets.proposed_revision is not null
  and assets.status in ('processing', 'awaiting_approval', 'held')`;
const REJECTED = sql<boolean>`assets.proposed_revision is not null
  and assets.status in ('rejected', 'expired', 'held')`;

/** A job leaves out, without a word, the assets that its action has nothing to do with. */
const CONCERNS: Partial<Record<JobRequest['action'], RawBuilder<boolean>>> = {
  approve: IN_REVIEW,
  reject: IN_REVIEW,
  withdraw: sql`assets.live_revision is not null`,
  // Only a review could show that the picture, and what it was found by, are to be trusted.
  teach: sql`assets.status != 'rejected' and (assets.live_revision is null or assets.proposed_revision is null)`,
  lift: sql`assets.held_at is not null`,
  reopen: REJECTED,
  resubmit: REJECTED,
};

/** Whoever finds an asset by its live revision may have no right to see the path of its newest. */
const PATH_IN = {
  search: sql<string | null>`assets.path`,
  liveSearch: sql<
    string | null
  >`(select path from snapshots as live where live.asset_id = assets.id)`,
};

function isAmong(ids: string[], onlyId?: string): RawBuilder<boolean> {
  return sql`assets.id in (${sql.join(['', ...ids.filter((id) => id === (onlyId ?? id))])})`;
}

/** The queries that together find a job's assets. They may overlap. `onlyId` keeps them cheap for one asset. */
function partsOf(
  source: Source,
  request: JobRequest,
  caller: Caller = ADMIN,
  onlyId?: string,
): Part[] {
  const columns = ['assets.id', 'assets.path', 'assets.updatedAt'] as const;
  if (request.action === 'undo') {
    const query = itemsToUndo(source.db, request.importId).innerJoin(
      'assets',
      'assets.id',
      'importItems.assetId',
    );
    return [{ query: query.select([...columns, UNDO_ORDER.as('position')]), order: UNDO_ORDER }];
  }

  if (request.action === 'apply') {
    const query = source.db.selectFrom('assets').select([...columns, 'assets.seq as position']);
    return [{ query, order: sql.ref('assets.seq') }];
  }

  const { action, filter } = request;
  const seen = 'seen' in request ? request.seen : undefined;
  // A reviewer who has named an asset is told why it was passed over.
  const concern = seen ? isAmong(Object.keys(seen), onlyId) : CONCERNS[action];
  const renamed = folderMoveOf(request)?.from;
  // A takedown or a new name for a folder also reaches what is live there, and what could be restored there.
  const isThorough = ['hold', 'lift', 'withdraw'].includes(action) || renamed !== undefined;
  const deleted =
    action === 'purge' ||
    (filter.deleted ?? filter.availability === 'deleted') ||
    (action === 'restore' && ![filter.status, filter.availability].includes('retired'));
  const folders = ('looksIn' in request && request.looksIn) || [filter.folder];
  const scopes: Pick<SearchScope, 'query' | 'order' | 'index'>[] = isThorough
    ? folders.flatMap((folder) =>
        [false, true].map((live) =>
          fullAccessScope(
            source,
            { ...filter, folder, live: filter.live ?? live, withDeleted: true },
            caller,
            onlyId,
          ),
        ),
      )
    : scopesFor(source, { ...filter, deleted }, caller, onlyId);
  if (renamed) {
    // A limited sender's asset that has no path yet is going to be filed in that sender's folders.
    const query = source.db
      .selectFrom('assets')
      .where('assets.path', 'is', null)
      .where(sql<string>`cast(assets.allowed_folders as text)`, 'like', `%"${renamed}%`);
    scopes.push({ query, order: 'assets.seq', index: 'search' });
  }
  return scopes.map(({ query, order, index }) => ({
    query: query
      .select(['assets.id', 'assets.updatedAt', 'assets.seq as position'])
      .select(PATH_IN[index].as('path'))
      .where(concern ?? sql<boolean>`true`),
    order: sql.ref(order),
  }));
}

export async function countAssetsOf(
  source: Source,
  request: JobRequest,
  caller?: Caller,
): Promise<{ total: number; lastSeq: number }> {
  const positions = partsOf(source, request, caller).map(
    ({ query }) => sql`select position from ${query.as('part')}`,
  );
  const { rows } = await sql<{ total: number; lastSeq: number | null }>`
    select count(*) as total, max(position) as last_seq from (${sql.join(positions, sql` union `)}) as found`.execute(
    source.db,
  );
  return { total: rows[0]?.total ?? 0, lastSeq: rows[0]?.lastSeq ?? 0 };
}

/** The next of a job's assets, in the order of their positions. */
export async function nextAssetsOf(
  source: Source,
  { request, cursor, lastSeq }: Pick<JobRow, 'request' | 'cursor' | 'lastSeq'>,
  caller?: Caller,
  most = PAGE,
): Promise<JobAsset[]> {
  const found = new Map<number, JobAsset>();
  for (const { query, order } of partsOf(source, request, caller)) {
    const page = query
      .where(order, '>', cursor)
      // What arrives in a folder while it is being renamed goes along, or its sender would lose it.
      .$if(!folderMoveOf(request), (earlier) => earlier.where(order, '<=', lastSeq))
      .orderBy(order)
      .limit(most);
    for (const asset of await page.execute()) found.set(asset.position, asset);
  }
  return [...found.values()].sort((one, other) => one.position - other.position).slice(0, most);
}

/** Until it is locked, an asset can change so that the job no longer finds it. Its row shows most such changes. */
export async function isStillFound(
  tx: Tx,
  request: JobRequest,
  found: JobAsset,
  { updatedAt }: Asset,
): Promise<boolean> {
  if (!('filter' in request)) return true;
  const { failedStep, cause, duplicates, collection } = request.filter;
  if (updatedAt === found.updatedAt && !(failedStep ?? cause ?? duplicates ?? collection))
    return true;
  for (const { query, order } of partsOf(tx, request, tx.caller, found.id))
    if (await query.where(order, '=', asInteger(found.position)).executeTakeFirst()) return true;
  return false;
}
