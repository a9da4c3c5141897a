export function takedowns(): string[] {
  return [
    `create table public_copies (
      sha256 text not null,
      original text not null,
      primary key (sha256, original)
    )`,
    `create index public_copies_by_original on public_copies (original)`,
    // Format 2 kept a copy's hash only in a result: {"renditions":[{"sha256":"…
    `insert into public_copies select distinct substr(result, 27, 64), sha256 from results
      where recipe like 'without position:%' and result like '{"renditions":[{"sha256":"%'`,

    `create table withdrawn_files (
      sha256 text not null,
      asset_id text not null,
      withdrawn_by text not null,
      comment text,
      withdrawn_at text not null,
      primary key (sha256, asset_id)
    )`,
    // Format 2 did not record which file was live, so this takes the last one that was approved.
    `insert into withdrawn_files
      select versions.sha256, decisions.asset_id, approver, comment, decided_at from decisions
      join versions on versions.asset_id = decisions.asset_id and versions.arrival = coalesce((
        select max(arrival) from decisions as approval where approval.asset_id = decisions.asset_id
        and approval.decision = 'approve' and approval.seq < decisions.seq
      ), decisions.arrival)
      where decisions.seq in (select max(seq) from decisions where review = 0 group by asset_id)
      and versions.sha256 is not null
      and not exists (select 1 from snapshots where snapshots.asset_id = decisions.asset_id)`,
    `insert into withdrawn_files
      select public_copies.sha256, asset_id, withdrawn_by, comment, withdrawn_at from withdrawn_files
      join public_copies on original = withdrawn_files.sha256 and public_copies.sha256 != original`,

    `alter table versions add column is_trusted integer not null default 1`,
  ];
}
