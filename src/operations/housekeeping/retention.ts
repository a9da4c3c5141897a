import { z } from 'zod';
import { isBlobUsed } from '../../assets/life-cycle/purge.ts';
import { forgetCopiesWithRights } from '../../assets/release/public-copy.ts';
import { RATE_WINDOW_MS, recentPeriod } from '../../assets/steps/step-totals.ts';
import { period } from '../../platform/config-values.ts';
import { dropBlob } from '../../storage/blobs/blobs.ts';
import { now } from '../../storage/catalog/catalog.ts';
import type { Services } from '../services.ts';

export const retentionConfigSchema = z
  .strictObject({
    receipts: period
      .prefault('90d')
      .describe(
        'For idempotency keys and webhook ids. A repeat that comes later is taken for a new ' +
          'delivery',
      ),
    imports: period
      .prefault('90d')
      .describe(
        'For finished imports and their reports. The latest import of each feed is always ' +
          'kept',
      ),
    jobs: period.prefault('30d').describe('For jobs that have ended'),
    renditions: period
      .prefault('7d')
      .describe(
        'For renditions that reprocessing has replaced, unless another version has the same',
      ),
  })
  .prefault({});

/** Each prune function removes at most this many rows, and returns `more` if it removed any. */
const PAGE = 1000;
const RENDITIONS_A_PAGE = 50;

function moreIfAny({ numDeletedRows }: { numDeletedRows: bigint }): 'more' | undefined {
  return numDeletedRows > 0n ? 'more' : undefined;
}

export async function pruneReceipts({ catalog: { db }, config }: Services): Promise<'more' | void> {
  const old = db
    .selectFrom('receipts')
    .select('key')
    .where('createdAt', '<', now(-config.retention.receipts));
  return moreIfAny(
    await db.deleteFrom('receipts').where('key', 'in', old.limit(PAGE)).executeTakeFirst(),
  );
}

export async function pruneJobs({ catalog: { db }, config }: Services): Promise<'more' | void> {
  const old = db
    .selectFrom('jobs')
    .select('id')
    .where('finishedAt', '<', now(-config.retention.jobs));
  return moreIfAny(
    await db.deleteFrom('jobs').where('id', 'in', old.limit(PAGE)).executeTakeFirst(),
  );
}

/** A feed's latest import is kept, since it records whether anything is left to retry. */
export async function pruneImports({ catalog: { db }, config }: Services): Promise<'more' | void> {
  const latest = db
    .selectFrom('imports')
    .select((eb) => eb.fn.max('id').as('id'))
    .groupBy('feed');
  const old = db
    .selectFrom('imports')
    .select('id')
    .where('finishedAt', '<', now(-config.retention.imports))
    .where('id', 'not in', latest)
    .orderBy('id')
    .limit(PAGE);
  const ids = (await old.execute()).map(({ id }) => id);
  if (ids.length === 0) return;
  const items = db.selectFrom('importItems').select('seq').where('importId', 'in', ids).limit(PAGE);
  return (
    moreIfAny(await db.deleteFrom('importItems').where('seq', 'in', items).executeTakeFirst()) ??
    moreIfAny(await db.deleteFrom('imports').where('id', 'in', ids).executeTakeFirst())
  );
}

/** Deletes replaced renditions, except those that another version, or the same one again, uses. */
export async function pruneRenditions({ catalog, config }: Services): Promise<'more' | void> {
  const old = await catalog.db
    .selectFrom('supersededRenditions')
    .select('sha256')
    .where('supersededAt', '<', now(-config.retention.renditions))
    .limit(RENDITIONS_A_PAGE)
    .execute();
  if (old.length === 0) return;
  await catalog.write(async (tx) => {
    for (const { sha256 } of old) {
      await tx.engine.lock(tx.db, `blob ${sha256}`);
      const copies = (await isBlobUsed(tx, sha256))
        ? []
        : [sha256, ...(await forgetCopiesWithRights(tx, sha256))];
      for (const copy of copies) if (!(await isBlobUsed(tx, copy))) await dropBlob(tx, copy);
      await tx.db.deleteFrom('supersededRenditions').where('sha256', '=', sha256).execute();
    }
  });
  return 'more';
}

export async function pruneRecentTotals({ catalog: { db } }: Services): Promise<void> {
  await db
    .deleteFrom('stepTotals')
    .where('period', '>=', recentPeriod(new Date(0).toISOString()))
    .where('period', '<', recentPeriod(now(-RATE_WINDOW_MS)))
    .execute();
}
