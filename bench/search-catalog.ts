import { sql, type RawBuilder } from 'kysely';
import { facetToken, type Facet } from '../src/assets/indexing/facets.ts';
import type { Services } from '../src/runtime/services.ts';
import { now } from '../src/storage/catalog/catalog.ts';

const BRANDS = 20;

/** However large the library is, only its oldest assets wait for approval, all in one folder. */
const WAITING = 60;

/**
 * Adds assets in SQL, since a million real uploads would take days. One word is in every asset, and
 * one in 1 of 100. One asset in ten has failed a reprocess, and nearly all are approved.
 */
export async function fillCatalog(
  { catalog: { db, engine } }: Services,
  from: number,
  to: number,
): Promise<void> {
  const numbers = sql`with recursive n (i) as (select ${sql.lit(from + 1)} union all select i + 1 from n where i < ${sql.lit(to)})`;
  const run = (statement: RawBuilder<unknown>): Promise<unknown> =>
    sql`${numbers} ${statement}`.execute(db);
  const time = sql.lit(now());
  const isApproved = sql`i > ${sql.lit(WAITING)}`;
  const status = sql`case when ${isApproved} then 'approved' else 'awaiting_approval' end`;
  const [id, path] = [sql`'id-' || i`, sql`'/photos/' || i || '.jpg'`];
  const metadata = sql`'{"brand":' || (i % ${sql.lit(BRANDS)}) || '}'`;

  await run(sql`insert into assets (seq, id, space, arrivals, arrival, status, path, edits, uploaded_by, created_at, updated_at, live_revision)
    select i, ${id}, '', 1, 1, ${status}, ${path}, '{}', 'admin', ${time}, ${time}, case when ${isApproved} then 1 end from n`);
  await run(sql`insert into versions (asset_id, arrival, number, batch_id, name, received_at, received_by, status, run, workflow_id,
      run_started_at, priority, review, supplied, looked_up, sidecar, embedded, derived, tags, terms, unmapped_tags)
    select ${id}, 1, 1, 'batch', i || '.jpg', ${time}, 'admin', ${status}, 1, 'workflow',
      ${time}, 2, 1, ${metadata}, '{}', '{}', '{}', '{}', '[]', '[]', '[]' from n`);
  await run(sql`insert into snapshots (asset_id, arrival, version, name, path, metadata, terms, tags, taken_at)
    select ${id}, 1, 1, i || '.jpg', ${path}, ${metadata}, '[]', '[]', ${time} from n where ${isApproved}`);
  await run(sql`insert into steps (asset_id, arrival, name, state, attempts, latest_attempt, failures, interruptions, outages, deferred, cause, warnings)
    select ${id}, 1, 'lookup', 'failed', 1, 1, 1, 0, 0, 0, 'HTTP 503', '[]' from n where i % 10 = 0`);
  await run(sql`insert into failure_totals select 'lookup', 'HTTP 503', count(*) from n where i % 10 = 0
    on conflict (step, cause) do update set assets = failure_totals.assets + excluded.assets`);

  const word = (facet: Facet): RawBuilder<unknown> => sql.lit(` ${facetToken(facet)}`);
  const brands = Array.from(
    { length: BRANDS },
    (_, brand) =>
      sql`when ${sql.lit(brand)} then ${word({ key: 'meta', field: 'brand', value: String(brand) })}`,
  );
  const words = sql`'photo jpg ' || i || ' subject' || (i % 100) || ' shoot' || (i / 500)
    || ${word({ key: 'folder', value: '/photos' })}
    || case i % ${sql.lit(BRANDS)} ${sql.join(brands, sql` `)} end
    || case when ${isApproved} then ${word({ key: 'status', value: 'approved' })} else ${word({ key: 'status', value: 'awaiting_approval' })} end`;
  for (const [table, which] of [
    ['search', sql`true`],
    ['liveSearch', isApproved],
  ] as const) {
    await run(
      engine.name === 'sqlite'
        ? sql`insert into ${sql.table(table)} (rowid, words) select i, ${words} from n where ${which}`
        : sql`insert into ${sql.table(table)} select i, array_to_tsvector(string_to_array(${words}, ' ')) from n where ${which}`,
    );
  }
}
