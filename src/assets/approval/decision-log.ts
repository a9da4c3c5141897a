import { v7 as uuid } from 'uuid';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import type { Decision, Version } from '../../storage/catalog/tables.ts';
import { ofVersion } from '../records/records.ts';

export type NewDecision = Pick<Decision, 'decision' | 'approver' | 'route' | 'groups' | 'comment'>;

/**
 * Whether the asset's last decision was a rejection. If so, no rule may approve it automatically,
 * whatever its sender has changed since.
 */
export async function wasLastRejected(db: Db, { assetId }: Version): Promise<boolean> {
  const last = await db
    .selectFrom('decisions')
    .select('decision')
    .where('assetId', '=', assetId)
    // A step judges each version anew.
    .where('route', '!=', 'step')
    .orderBy('seq', 'desc')
    .limit(1)
    .executeTakeFirst();
  return last?.decision === 'reject';
}

/** Returns the decisions in the version's current review. */
export function decisionsOf(db: Db, version: Version): Promise<Decision[]> {
  return db
    .selectFrom('decisions')
    .selectAll()
    .where(ofVersion(version))
    .where('review', '=', version.review)
    .orderBy('seq')
    .execute();
}

export async function insertDecision(
  { db }: Tx,
  version: Version,
  decision: NewDecision,
): Promise<string> {
  const id = uuid();
  const { assetId, arrival, review } = version;
  await db
    .insertInto('decisions')
    .values({ ...decision, id, assetId, arrival, review, decidedAt: now() })
    .execute();
  return id;
}

/** A withdrawal is stored as a rejection that belongs to no review. */
export const NO_REVIEW = 0;
