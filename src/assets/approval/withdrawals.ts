import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import type { Timestamp, Version } from '../../storage/catalog/tables.ts';
import { sameFilesAs } from '../release/public-copy.ts';
import { NO_REVIEW } from './decision-log.ts';

/** Why no rule, and no decision on many assets at once, may approve a version. */
export interface Withdrawal {
  by: string;
  comment: string | null;
  at: Timestamp;
  /** The asset that was withdrawn. It is another one if this is a copy of its file. */
  assetId: string;
}

type Subject = Pick<Version, 'assetId' | 'sha256'>;

/**
 * The withdrawal of each version's asset, until that is approved again. Or else that of its file, until
 * the file is approved again. The versions must be of different assets, whose ids are the keys.
 */
export async function findWithdrawals(
  db: Db,
  versions: Subject[],
): Promise<Map<string, Withdrawal>> {
  if (versions.length === 0) return new Map();
  const ids = versions.map(({ assetId }) => assetId);
  const sameFiles = await sameFilesAs(
    db,
    versions.flatMap(({ sha256 }) => sha256 ?? []),
  );
  const ofAssets = await db
    .selectFrom('decisions')
    .select(['assetId', 'approver as by', 'comment', 'decidedAt as at'])
    .where('assetId', 'in', ids)
    .where('review', '=', NO_REVIEW)
    .orderBy('seq', 'desc')
    .execute();
  const ofFiles = await db
    .selectFrom('withdrawnFiles')
    .select(['sha256', 'assetId', 'withdrawnBy as by', 'comment', 'withdrawnAt as at'])
    .where('sha256', 'in', ['', ...[...sameFiles.values()].flat()])
    .orderBy('withdrawnAt', 'desc')
    .execute();
  if (ofAssets.length + ofFiles.length === 0) return new Map();

  const live = await liveFilesOf(db, ids);
  return new Map(
    versions.flatMap(({ assetId, sha256 }) => {
      const own = live.has(assetId) ? undefined : ofAssets.find((it) => it.assetId === assetId);
      const files = (sha256 !== live.get(assetId) && sameFiles.get(sha256 ?? '')) || [];
      const withdrawal = own ?? ofFiles.find((it) => files.includes(it.sha256));
      return withdrawal ? [[assetId, withdrawal]] : [];
    }),
  );
}

export async function findWithdrawal(db: Db, version: Subject): Promise<Withdrawal | undefined> {
  return (await findWithdrawals(db, [version])).get(version.assetId);
}

async function liveFilesOf(db: Db, assetIds: string[]): Promise<Map<string, string | null>> {
  const rows = await db
    .selectFrom('snapshots')
    .innerJoin('versions', (join) =>
      join
        .onRef('versions.assetId', '=', 'snapshots.assetId')
        .onRef('versions.arrival', '=', 'snapshots.arrival'),
    )
    .select(['snapshots.assetId', 'sha256'])
    .where('snapshots.assetId', 'in', assetIds)
    .execute();
  return new Map(rows.map(({ assetId, sha256 }) => [assetId, sha256]));
}

/** Marks the asset's live file, so that it is recognised if it arrives again. */
export async function markLiveFileWithdrawn(
  { db }: Tx,
  assetId: string,
  { by: withdrawnBy, comment }: Pick<Withdrawal, 'by' | 'comment'>,
): Promise<void> {
  const sha256 = (await liveFilesOf(db, [assetId])).get(assetId);
  if (!sha256) return;
  const mark = { withdrawnBy, comment, withdrawnAt: now() };
  await db
    .insertInto('withdrawnFiles')
    .values({ sha256, assetId, ...mark })
    .onConflict((conflict) => conflict.columns(['sha256', 'assetId']).doUpdateSet(mark))
    .execute();
}

/** Approving a file on the asset that it was withdrawn from takes the withdrawal back. */
export async function unmarkFile({ db }: Tx, { assetId, sha256 }: Subject): Promise<void> {
  await db
    .deleteFrom('withdrawnFiles')
    .where('sha256', '=', sha256)
    .where('assetId', '=', assetId)
    .execute();
}
