export function aem(): string[] {
  return [
    // With no foreign key: a purged asset still has to be taken down.
    `create table aem_places (
      asset_id text primary key,
      path text not null,
      next_path text,
      is_own integer not null,
      folder text,
      stage text,
      sent_at text,
      content text,
      sha1 text,
      sent_hashes text not null,
      written_properties text not null,
      written_tags text not null
    )`,
    `create index aem_places_by_path on aem_places (path)`,
    `create index aem_places_by_next_path on aem_places (next_path)`,
  ];
}
