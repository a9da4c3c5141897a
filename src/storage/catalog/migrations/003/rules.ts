export function rules(): string[] {
  return [
    `create table rule_sets (
      version integer primary key,
      digest text not null,
      rules text not null,
      applied_by text not null,
      applied_at text not null,
      started_from text,
      job_id text,
      is_caught_up integer not null
    )`,
    `create table unfinished_assets (
      job_id text not null,
      position bigint not null,
      asset_id text not null,
      primary key (job_id, position)
    )`,
    `alter table jobs add column unfinished integer not null default 0`,
    `alter table jobs add column failed integer not null default 0`,
    `alter table snapshots add column lacks_approvals integer not null default 0`,
    `drop table workers`,
    `create table processes (id text primary key, seen_at text not null, report text not null)`,
  ];
}
