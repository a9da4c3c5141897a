import { RATE_WINDOW_MS, recentPeriod } from '../assets/steps/step-totals.ts';
import { inFlight } from '../sources/feeds/apply.ts';
import { paceOf } from '../sources/feeds/describe-import.ts';
import { now, type Db } from '../storage/catalog/catalog.ts';
import type { OpenSteps } from './busy-work.ts';
import { runningJobs } from './jobs/crossing.ts';
import { describeJob } from './jobs/jobs.ts';

/**
 * How long the queue will take to empty, or null if that is not known. `oldest` is when its oldest
 * run began. Imports and jobs queue only a window of their assets, so the rest go by their own rates.
 */
export async function secondsLeftInQueue(
  db: Db,
  open: OpenSteps[],
  oldest: string | null,
): Promise<number | null> {
  const times = [
    oldest ? await secondsForSteps(db, open, oldest) : 0,
    ...(await secondsForBulkWork(db)),
  ];
  return times.every((time) => time !== null) ? Math.ceil(Math.max(...times)) : null;
}

/** Steps work side by side, so the one that has most time to go decides. */
async function secondsForSteps(db: Db, open: OpenSteps[], oldest: string): Promise<number | null> {
  // Time in which the queue was empty says nothing about its rate.
  const since = Math.max(Date.parse(oldest), Date.now() - RATE_WINDOW_MS);
  const first = recentPeriod(new Date(since).toISOString());
  const recent = await db
    .selectFrom('stepTotals')
    .select((eb) => ['step', eb.cast<number>(eb.fn.sum('finished'), 'integer').as('finished')])
    .where('period', '>=', first)
    .where('period', '<=', recentPeriod(now(RATE_WINDOW_MS)))
    .groupBy('step')
    .execute();
  const seconds = (Date.now() - Date.parse(first.replace('recent ', ''))) / 1000;

  // Nobody can say when a person will decide, or when a service that fails will be back.
  const due = open.filter(({ name, cause }) => name !== 'approve' && cause === null);
  const times = due.map(
    ({ name, count }) =>
      (count * seconds) / (recent.find(({ step }) => step === name)?.finished ?? 0),
  );
  const isStalled = due.length === 0 && open.some(({ cause }) => cause !== null);
  return isStalled || !times.every(Number.isFinite) ? null : Math.max(0, ...times);
}

async function secondsForBulkWork(db: Db): Promise<(number | null)[]> {
  const imports = await db
    .selectFrom('imports')
    .selectAll()
    .where('state', '=', 'running')
    .execute();
  const jobs = await runningJobs(db);
  const paces = await Promise.all(
    imports.map(async (row) => paceOf(row, (await inFlight(db, row.id)).length)),
  );
  return [...paces, ...jobs.map(describeJob)].map(({ secondsLeft }) => secondsLeft);
}
