export function checks(): string[] {
  const sortKeys = { sharpness: 1001, white_background: 1001, watermark: -1, matches_title: 1001 };
  return [
    `alter table versions add column quality text not null default '{}'`,
    `alter table versions add column title_match text`,
    `alter table versions add column failed_checks text not null default '[]'`,
    `alter table assets add column spot_check text`,
    `create index assets_to_spot_check on assets (seq) where spot_check is not null`,
    `create table spot_checks (
      source text primary key,
      checked integer not null,
      wrong integer not null,
      stopped_at text,
      resumed_at text not null
    )`,
    `create table review_totals (
      source text not null,
      day text not null,
      outcome text not null,
      shard integer not null,
      count bigint not null,
      primary key (source, day, outcome, shard)
    )`,
    ...Object.entries(sortKeys).flatMap(([key, unmeasured]) => [
      `alter table sort_keys add column ${key} integer not null default ${unmeasured}`,
      `create index sort_keys_by_${key} on sort_keys (search_index, ${key}, seq)`,
    ]),
  ];
}
