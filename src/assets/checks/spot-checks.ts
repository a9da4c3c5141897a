import { z } from 'zod';
import { Refusal } from '../../platform/errors.ts';
import { now, type Db, type Tx } from '../../storage/catalog/catalog.ts';
import { THE_CATALOG, writeEntry } from '../../storage/catalog/journal.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import type { Config } from '../services.ts';
import { checksToSettle, errorRateOf } from './error-rate.ts';
import { daysOf } from './outcomes.ts';

export const sourceSchema = z.object({
  source: z.string().describe("A feed's name, or a rule in words"),
  approved: z.int().describe('Files that were approved by rule'),
  checked: z.int().describe('Since it was last resumed, as are `wrong` and `errorRate`'),
  wrong: z.int(),
  errorRate: z.object({ low: z.number(), high: z.number() }).describe('The 95% interval'),
  maxErrorRate: z.number(),
  checksToSettle: z
    .int()
    .nullable()
    .describe(
      'How many more would put the interval on one side of `maxErrorRate`, at the rate so far',
    ),
  isStopped: z.boolean(),
});
export type SourceView = z.output<typeof sourceSchema>;

/** Each source that a rule has approved something for. */
export async function describeSources(db: Db, config: Config): Promise<SourceView[]> {
  const rows = await db
    .selectFrom('reviewTotals')
    .select('source')
    .distinct()
    .where('outcome', '=', 'approvedByRule')
    .orderBy('source')
    .execute();
  return Promise.all(rows.map(({ source }) => describeSource(db, config, source)));
}

export async function describeSource(
  db: Db,
  { spotChecks }: Config,
  source: string,
): Promise<SourceView> {
  const { checked = 0, wrong = 0, stoppedAt = null } = (await findSource(db, source)) ?? {};
  const { maxErrorRate } = spotChecks;
  return {
    source,
    approved: (await daysOf(db, source)).reduce((sum, day) => sum + day.approvedByRule, 0),
    checked,
    wrong,
    errorRate: errorRateOf(wrong, checked),
    maxErrorRate,
    checksToSettle: checksToSettle(wrong, checked, maxErrorRate),
    isStopped: stoppedAt !== null,
  };
}

function findSource(db: Db, source: string): Promise<Tables['spotChecks'] | undefined> {
  return db.selectFrom('spotChecks').selectAll().where('source', '=', source).executeTakeFirst();
}

export async function stoppedSources(db: Db): Promise<string[]> {
  const rows = await db
    .selectFrom('spotChecks')
    .select('source')
    .where('stoppedAt', 'is not', null)
    .execute();
  return rows.map(({ source }) => source);
}

export interface SpotVerdict {
  source: string;
  approvedAt: string;
  isWrong: boolean;
}

/** Counts a verdict, and stops the source if it is then known to be wrong too often. */
export async function countVerdict(
  tx: Tx,
  config: Config,
  { source, approvedAt, isWrong }: SpotVerdict,
): Promise<void> {
  await tx.engine.lock(tx.db, `source ${source}`);
  const before = (await findSource(tx.db, source)) ?? {
    source,
    checked: 0,
    wrong: 0,
    stoppedAt: null,
    resumedAt: '',
  };
  // Whoever resumed it has dealt with what was approved before.
  if (approvedAt < before.resumedAt) return;
  const row = { ...before, checked: before.checked + 1, wrong: before.wrong + Number(isWrong) };
  const { maxErrorRate } = config.spotChecks;
  if (row.stoppedAt === null && errorRateOf(row.wrong, row.checked).low > maxErrorRate) {
    row.stoppedAt = now();
    const reason = `${row.wrong} of ${row.checked} spot checks were wrong, so its error rate is above ${+(100 * maxErrorRate).toFixed(2)}%.`;
    await writeEntry(tx, 'stalled', THE_CATALOG, { source, reason });
  }
  await tx.db
    .insertInto('spotChecks')
    .values(row)
    .onConflict((conflict) => conflict.column('source').doUpdateSet(row))
    .execute();
}

/** The error rate is estimated afresh, or the next verdict would stop the source again. */
export async function resumeSource(tx: Tx, source: string): Promise<void> {
  await tx.engine.lock(tx.db, `source ${source}`);
  if (!(await findSource(tx.db, source))?.stoppedAt)
    throw new Refusal('conflict', `Automatic approval of "${source}" is not stopped.`);
  await tx.db
    .updateTable('spotChecks')
    .set({ checked: 0, wrong: 0, stoppedAt: null, resumedAt: now() })
    .where('source', '=', source)
    .execute();
  await writeEntry(tx, 'source_resumed', THE_CATALOG, { source });
}
