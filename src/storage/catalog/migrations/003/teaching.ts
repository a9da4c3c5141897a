import type { Engine } from '../../catalog.ts';

export function teaching(engine: Engine['name']): string[] {
  const [bytes, real] = engine === 'sqlite' ? ['blob', 'real'] : ['bytea', 'double precision'];
  return [
    `create table examples (
      term text not null,
      asset_seq bigint not null references assets (seq) on delete cascade,
      arrival integer not null,
      is_example integer not null,
      marked_at text not null,
      primary key (term, asset_seq)
    )`,
    `create index embeddings_of_model on embeddings (model, seq)`,
    `alter table assets add column has_new_corrections integer not null default 0`,
    `create index examples_by_asset on examples (asset_seq)`,
    `create table lessons (
      term text primary key,
      state text not null,
      revision integer not null,
      model text not null default '',
      library_size bigint not null default 0,
      fit_id text not null default '',
      centre ${bytes},
      weights ${bytes},
      against ${bytes},
      samples ${bytes},
      examples integer not null default 0,
      likeness ${real} not null default 0,
      held_out_precision ${real},
      held_out_recall ${real}
    )`,
  ];
}
