import { sql } from 'kysely';
import { stepOrder, type CustomSteps } from '../assets/steps/custom-steps.ts';
import type { Db } from '../storage/catalog/catalog.ts';
import { RUN_IS_BUSY } from '../storage/catalog/conditions.ts';
import { PRIORITY } from '../storage/catalog/outbox.ts';

export interface Busy {
  name: string | undefined;
  isActive: boolean;
  /** It waits for its service to call back. */
  isWaiting: boolean;
  priority: number;
  count: number;
  oldest: string;
}

/**
 * Counts open runs by their current step. It reads only busy runs, however large the catalog is.
 */
export async function busyWork(db: Db, customSteps: CustomSteps): Promise<Busy[]> {
  // A run ends in `approve`, also when it is for the steps that follow the approval.
  const order = [...stepOrder(customSteps).filter((name) => name !== 'approve'), 'approve'];
  const places = order.map((name, index) => sql`when ${name} then ${sql.lit(3 * index)}`);
  const { rows } = await sql<{
    place: number | null;
    priority: number;
    count: number;
    oldest: string;
  }>`
    select place, priority, count(*) as count, min(run_started_at) as oldest from (
      select priority, run_started_at, (
        select min(case name ${sql.join(places, sql` `)} end + case state when 'running' then 1 + is_waiting else 0 end)
        from steps
        where steps.asset_id = versions.asset_id and steps.arrival = versions.arrival
          and state in ('pending', 'running')
      ) as place
      from versions
      where priority in (${sql.join(Object.values(PRIORITY))})
        and ${RUN_IS_BUSY}
    ) as busy where place is not null group by place, priority`.execute(db);
  return rows.map(({ place, ...row }) => ({
    ...row,
    name: order[Math.floor((place ?? 0) / 3)],
    isActive: (place ?? 0) % 3 === 1,
    isWaiting: (place ?? 0) % 3 === 2,
  }));
}

export interface OpenSteps {
  name: string;
  /** Set for those whose last attempt failed, and which are being tried again. */
  cause: string | null;
  count: number;
  retries: number;
}

/** Counts the steps that busy runs have yet to finish. */
export async function openSteps(db: Db): Promise<OpenSteps[]> {
  const { rows } = await sql<OpenSteps>`
    select steps.name, case when steps.error is not null then coalesce(cause, steps.error) end as cause,
      count(*) as count,
      sum(case when latest_attempt <= 1 or attempts <= 1 then 0
        when latest_attempt < attempts then latest_attempt - 1 else attempts - 1 end) as retries
    from versions cross join steps
    where priority in (${sql.join(Object.values(PRIORITY))}) and ${RUN_IS_BUSY}
      and steps.asset_id = versions.asset_id and steps.arrival = versions.arrival
      and steps.state in ('pending', 'running')
    group by 1, 2`.execute(db);
  return rows;
}
