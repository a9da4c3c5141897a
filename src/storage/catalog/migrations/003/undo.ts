export function undo(): string[] {
  return [
    `alter table jobs add column passed_over_assets text not null default '[]'`,
    `alter table jobs add column resumed_from integer not null default 0`,
    `alter table jobs add column resumed_at text not null default ''`,
    `update jobs set resumed_at = created_at`,
    `alter table imports add column undo_job_id text`,
    `alter table import_items add column cause_hash bigint`,
    `alter table import_items add column undo_state text not null default 'stands'`,
    `create index import_items_in_order on import_items (import_id, seq)`,
    `create table undone_records (
      space text not null,
      external_id text not null,
      change text not null,
      hash bigint,
      content_revision text,
      sha256 text
    )`,
    `create index undone_records_by_key on undone_records (space, external_id)`,
    `alter table tombstones add column content_revision text`,
    `alter table tombstones add column sha256 text`,
  ];
}
