export function lifeCycle(): string[] {
  return [
    `create table revisions (
      asset_id text not null references assets (id) on delete cascade,
      number integer not null,
      arrival integer not null,
      name text not null,
      folder text,
      supplied text not null,
      sidecar_sha256 text references blobs (sha256),
      received_by text not null,
      is_trusted integer not null,
      edits text not null,
      tag_edits text,
      placement text,
      allowed_folders text,
      author text not null,
      batch_id text not null,
      created_at text not null,
      primary key (asset_id, number)
    )`,
    `create index revisions_by_sidecar on revisions (sidecar_sha256) where sidecar_sha256 is not null`,

    `alter table assets add column revisions integer not null default 1`,
    `alter table assets add column live_revision integer`,
    `alter table assets add column proposed_revision integer`,
    `alter table assets add column proposed_by text`,
    `create index assets_rejected on assets (proposed_by, seq) where status in ('rejected', 'expired')`,
    `alter table assets add column incoming integer`,
    `alter table assets add column withdrawal text`,
    `alter table snapshots add column basis text not null default '{}'`,
    `alter table decisions add column is_set_aside integer not null default 0`,
    `alter table import_items add column "before" text`,

    `alter table versions add column ruled text not null default '{}'`,
    `alter table versions add column run_state text not null default 'closed'`,
    `drop index versions_busy`,
    `create index versions_busy on versions (priority) where run_state = 'working'`,
    `create index versions_with_runs on versions (run_state) where run_state != 'closed'`,
    `create index versions_waiting on versions (run_state) where run_state = 'waiting'`,

    // From here on, targets follow only the entry `snapshot`.
    `insert into journal (id, type, subject, actor, at, detail)
      select id || '-snapshot', 'snapshot', subject, actor, at, detail from journal
      where (position is null or position > (select min(position) from journal_cursors where name like 'publish %'))
      and type in ('released', 'asset.expired', 'asset.deleted', 'asset.retired', 'asset.restored',
        'asset.withdrawn', 'asset.held', 'asset.hold_lifted')`,
  ];
}
