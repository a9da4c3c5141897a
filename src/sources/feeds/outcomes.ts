import { sql, type SelectQueryBuilder } from 'kysely';
import type { Db, Tx } from '../../storage/catalog/catalog.ts';
import type { ImportRow, Tables } from '../../storage/catalog/tables.ts';
import type { Counts } from './counts.ts';

// A record is counted when its asset enters the pipeline. The counts are corrected later if the
// asset fails or its bytes turn out to be unchanged.

interface Failure {
  assetId: string;
  outcome: 'created' | 'replaced' | 'updated';
  reason: string;
}

function failures(
  db: Db,
  importId: string,
): SelectQueryBuilder<Tables, 'steps' | 'importItems', Failure> {
  return db
    .selectFrom('steps')
    .crossJoin('importItems')
    .select(['steps.assetId', 'outcome'])
    .select(sql<string>`steps.name || ' failed: ' || steps.error`.as('reason'))
    .where('steps.state', '=', sql.lit('failed'))
    .whereRef('importItems.assetId', '=', 'steps.assetId')
    .whereRef('importItems.arrival', '=', 'steps.arrival')
    .where('importId', '=', importId)
    .where('outcome', 'in', ['created', 'replaced', 'updated'])
    .$castTo<Failure>();
}

/** The counts of an import that is still open. */
export async function countsSoFar(db: Db, row: ImportRow): Promise<Counts> {
  const counts = { ...row.counts };
  const byOutcome = await db
    .selectFrom(failures(db, row.id).as('failures'))
    .select((eb) => ['outcome', eb.fn.countAll<number>().as('count')])
    .groupBy('outcome')
    .execute();
  for (const { outcome, count } of byOutcome) {
    counts[outcome] -= count;
    counts.failed += count;
  }
  return counts;
}

/** Returns the final counts, and marks the items whose assets failed, with the reason. */
export async function settleOutcomes({ db }: Tx, row: ImportRow): Promise<Counts> {
  const counts = await countsSoFar(db, row);
  // The failures that the plan expected give way to the real ones.
  if (!row.options.dryRun) {
    await db
      .deleteFrom('importItems')
      .where('importId', '=', row.id)
      .where('outcome', '=', 'failed')
      .where('assetId', 'is', null)
      .execute();
  }
  const failed = failures(db, row.id).as('failed');
  await db
    .updateTable('importItems')
    .from(failed)
    .set((eb) => ({ outcome: 'failed', reason: eb.ref('failed.reason') }))
    .where('importId', '=', row.id)
    .whereRef('importItems.assetId', '=', 'failed.assetId')
    .execute();

  // If a candidate version no longer exists, its bytes matched the asset's current ones. Count it
  // as updated, not replaced.
  const sameBytes = await db
    .selectFrom('importItems')
    .innerJoin('assets', 'assets.id', 'importItems.assetId')
    .leftJoin('versions', (join) =>
      join
        .onRef('versions.assetId', '=', 'assets.id')
        .onRef('versions.arrival', '=', 'importItems.arrival'),
    )
    .select((eb) => eb.fn.countAll<number>().as('count'))
    .where('importId', '=', row.id)
    .where('outcome', '=', 'replaced')
    .where('versions.assetId', 'is', null)
    .executeTakeFirstOrThrow();
  counts.replaced -= sameBytes.count;
  counts.updated += sameBytes.count;
  return counts;
}
