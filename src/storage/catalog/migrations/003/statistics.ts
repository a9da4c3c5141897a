import type { Engine } from '../../catalog.ts';

export function statistics(engine: Engine['name']): string[] {
  return [
    `create table failure_totals (
      step text not null,
      cause text not null,
      assets integer not null,
      primary key (step, cause)
    )`,
    // `assets.incoming` is not filled in yet, so it is worked out here.
    `insert into failure_totals
      select steps.name, coalesce(steps.cause, ''), count(*)
      from steps join assets on assets.id = steps.asset_id
      where steps.state = 'failed' and steps.arrival in (assets.arrival,
          (select max(arrival) from versions where asset_id = assets.id and number is null))
        and assets.deleted_at is null and assets.status not in ('cancelled', 'retired')
      group by 1, 2`,
    // An audit trail is paged by `seq`, which is already at the end of every index in SQLite.
    ...(engine === 'postgres'
      ? [
          `drop index journal_by_subject`,
          `create index journal_by_subject on journal (subject, seq)`,
        ]
      : []),
  ];
}
