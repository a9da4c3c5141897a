import { sql } from 'kysely';
import type { StepName } from '../../workflows/contract.ts';
import type { Catalog } from '../catalog/catalog.ts';
import { PRIORITY } from '../catalog/outbox.ts';
import { lockAsset, newestRecord, stepOf } from '../catalog/records.ts';
import { startRun } from './runs.ts';

/** Assets that have gone on without a step, and have no other work in hand. */
export async function findDeferred(
  catalog: Catalog,
  name: StepName,
  limit: number,
): Promise<string[]> {
  const rows = await catalog.db
    .selectFrom('steps')
    .innerJoin('assets', (join) =>
      join.onRef('assets.id', '=', 'steps.assetId').onRef('assets.arrival', '=', 'steps.arrival'),
    )
    .select('assets.id')
    .where('steps.name', '=', name)
    .where('steps.deferred', '=', sql.lit(1))
    .where('assets.status', 'in', ['awaiting_approval', 'approved', 'expired'])
    .where('assets.deletedAt', 'is', null)
    .limit(limit)
    .execute();
  return rows.map(({ id }) => id);
}

/** Runs the deferred step, and the steps that use its result. Approvals stand. */
export async function resumeDeferred(
  catalog: Catalog,
  assetId: string,
  redo: [deferred: StepName, ...dependent: StepName[]],
): Promise<void> {
  await catalog.write(async (tx) => {
    const asset = await lockAsset(tx, assetId);
    if (!asset || asset.deletedAt || asset.retiredAt || asset.status === 'cancelled') return;
    const record = await newestRecord(tx.db, asset);
    if (!stepOf(record, redo[0])?.deferred) return;
    await startRun(tx, record, { redo, priority: PRIORITY.bulk });
  });
}
