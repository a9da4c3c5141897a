import { sql, type SqlBool } from 'kysely';
import type { Db } from '../../../storage/catalog/catalog.ts';
import type { Asset } from '../../../storage/catalog/tables.ts';

/** The hashes and date of the last record that was applied to an asset. */
export type RecordHashes = Pick<
  Asset,
  'rawRecordHash' | 'metadataHash' | 'contentRevision' | 'modifiedAt'
>;

export interface KnownRecord extends RecordHashes {
  key: string;
  /**
   * `gone` means that a person deleted or purged the asset. The last three mean that it failed, and
   * say what a retry is counted as.
   */
  state: 'present' | 'gone' | 'retired' | 'created' | 'replaced' | 'updated';
}

const PAGE = 5000;
const NO_HASHES = {
  rawRecordHash: null,
  metadataHash: null,
  contentRevision: null,
  modifiedAt: null,
};

/** Everything that the catalog has from a feed, a page at a time. */
export async function* knownRecordsOf(db: Db, feed: string): AsyncGenerator<KnownRecord[]> {
  const failed = await failedOf(db, feed);
  const query = db
    .selectFrom('assets')
    .select([
      'seq',
      'externalId as key',
      'rawRecordHash',
      'metadataHash',
      'contentRevision',
      'modifiedAt',
    ])
    .select(
      sql<KnownRecord['state']>`case when deleted_at is not null then 'gone'
        when retired_at is not null then 'retired' else 'present' end`.as('state'),
    )
    .$narrowType<{ key: string }>()
    .where('space', '=', feed)
    .where('externalId', 'is not', null)
    .orderBy('seq')
    .limit(PAGE);
  for (let after: number | undefined = 0; after !== undefined;) {
    const page: (KnownRecord & { seq: number })[] = await query.where('seq', '>', after).execute();
    for (const row of page)
      if (row.state === 'present') row.state = failed.get(row.seq) ?? 'present';
    yield page;
    after = page.at(-1)?.seq;
  }

  const purged = await db
    .selectFrom('tombstones')
    .select('externalId')
    .where('space', '=', feed)
    .execute();
  yield purged.map(({ externalId }) => ({ key: externalId, state: 'gone', ...NO_HASHES }));
}

async function failedOf(db: Db, feed: string): Promise<Map<number, KnownRecord['state']>> {
  const rows = await db
    .selectFrom('steps')
    .innerJoin('assets', 'assets.id', 'steps.assetId')
    .select((eb) => [
      'seq',
      'name',
      eb('steps.arrival', '>', eb.ref('assets.arrival')).as('isCandidate'),
    ])
    .where('steps.state', '=', sql.lit('failed'))
    // Compare an expression, not the indexed column, so that the query planner starts from the few
    // failed steps.
    .where(sql`space || ''`, '=', feed)
    .where(sql<SqlBool>`steps.arrival in (assets.arrival, assets.incoming)`)
    .orderBy('steps.arrival')
    .execute();
  return new Map(
    rows.map(({ seq, name, isCandidate }) => [
      seq,
      isCandidate ? 'replaced' : name === 'fetch' ? 'created' : 'updated',
    ]),
  );
}
