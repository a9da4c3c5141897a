import type { Engine } from '../../catalog.ts';

export function galleries(engine: Engine['name']): string[] {
  return [
    `create table changed_galleries (
      key text primary key,
      due_at text not null,
      latest_at text not null
    )`,
    `create index changed_galleries_due on changed_galleries (due_at)`,
    `alter table sort_keys add column numbers ${engine === 'postgres' ? 'jsonb' : 'text'}
      not null default '{}'`,
    `insert into markers select 'sorted up to', '0' where exists (select 1 from assets)`,
  ];
}
