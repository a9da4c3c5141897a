import { sql, type RawBuilder, type SqlBool } from 'kysely';
import { chunks } from '../../platform/chunks.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import { RUN_IS_BUSY } from '../../storage/catalog/conditions.ts';
import type { JobRow } from '../../storage/catalog/tables.ts';
import type { Config } from '../services.ts';
import type { JobAsset } from './job-assets.ts';
import { updateJob } from './jobs.ts';

// A job is done only when the assets that it sent into the pipeline have come out.

const CHECKED_AT_ONCE = 1000;

/** For these, an asset's result includes its files on the targets. */
const REACHES_TARGETS = ['reprocess', 'retry', 'publish', 'apply'];

export function reachesTargets({ request }: JobRow): boolean {
  return REACHES_TARGETS.includes(request.action);
}

/** A job that publishes to one target does not wait for the backlog of another. */
function targetsOf(job: JobRow, { publish }: Config): string[] {
  const { request } = job;
  const only = request.action === 'publish' ? request.target : undefined;
  return reachesTargets(job) ? [...publish.keys()].filter((it) => it === (only ?? it)) : [];
}

export async function awaitResults(tx: Tx, job: JobRow, assets: JobAsset[]): Promise<void> {
  for (const some of chunks(assets, CHECKED_AT_ONCE))
    await tx.db
      .insertInto('unfinishedAssets')
      .values(some.map(({ id, position }) => ({ jobId: job.id, position, assetId: id })))
      .execute();
  if (assets.length > 0) await updateJob(tx, job, { unfinished: job.unfinished + assets.length });
}

/** Looks at the unfinished assets after a position, and returns the position to go on from. */
export async function collectResults(
  tx: Tx,
  config: Config,
  job: JobRow,
  after: number,
): Promise<number> {
  if (job.unfinished === 0) return 0;
  const targets = targetsOf(job, config);
  const exists = (table: string, condition: unknown): RawBuilder<SqlBool> =>
    sql`exists (select 1 from ${sql.table(table)}
      where ${sql.ref(`${table}.assetId`)} = unfinished_assets.asset_id and ${condition})`;
  const onTargets = (states: string[]): RawBuilder<SqlBool> =>
    exists(
      'publications',
      sql`target in (${sql.join(['', ...targets])}) and state in (${sql.join(states)})`,
    );
  // Publishing follows the journal, and so begins a moment after the change.
  const isAnnounced = sql`${sql.lit(targets.length > 0)} and exists (select 1 from journal
    where subject = unfinished_assets.asset_id and journal.position is null)`;
  const isStopped = sql`error is not null and arrival = (select arrival from assets where id = versions.asset_id)`;
  const rows = await tx.db
    .selectFrom('unfinishedAssets')
    .select([
      'position',
      sql<SqlBool>`${exists('versions', RUN_IS_BUSY)} or ${onTargets(['queued', 'started'])} or ${isAnnounced}`.as(
        'isBusy',
      ),
      sql<SqlBool>`${exists('versions', isStopped)} or ${onTargets(['failed'])}`.as('hasFailed'),
    ])
    .where('jobId', '=', job.id)
    .where('position', '>', after)
    .orderBy('position')
    .limit(CHECKED_AT_ONCE)
    .execute();

  const ended = rows.filter(({ isBusy }) => !isBusy);
  if (ended.length > 0) {
    await tx.db
      .deleteFrom('unfinishedAssets')
      .where('jobId', '=', job.id)
      .where(
        'position',
        'in',
        ended.map(({ position }) => position),
      )
      .execute();
    await updateJob(tx, job, {
      unfinished: job.unfinished - ended.length,
      failed: job.failed + ended.filter(({ hasFailed }) => hasFailed).length,
    });
  }
  return rows[CHECKED_AT_ONCE - 1]?.position ?? 0;
}
