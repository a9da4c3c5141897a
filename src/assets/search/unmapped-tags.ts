import { chunks } from '../../platform/chunks.ts';
import type { Catalog, Tx } from '../../storage/catalog/catalog.ts';
import type { Caller } from '../access/caller.ts';
import type { Filter } from './filter.ts';
import { fullAccessScope } from './scopes.ts';

const LONGEST_TAG = 200;

export interface UnmappedTag {
  tag: string;
  assets: number;
}

export async function noteUnmapped({ db }: Tx, seq: number, tags: string[]): Promise<void> {
  await db.deleteFrom('unmapped').where('seq', '=', seq).execute();
  const alike = new Set(
    tags.map((tag) => [...tag.normalize().toLowerCase()].slice(0, LONGEST_TAG).join('')),
  );
  for (const some of chunks([...alike], 1000)) {
    await db
      .insertInto('unmapped')
      .values(some.map((tag) => ({ tag, seq })))
      .onConflict((it) => it.doNothing())
      .execute();
  }
}

/**
 * The most common tags that map to no term. They are the best candidates for new terms or synonyms.
 */
export function commonestUnmapped(
  catalog: Catalog,
  filter: Filter,
  limit: number,
  caller: Caller,
): Promise<UnmappedTag[]> {
  // The tags are those of the newest revision, which may lie outside the caller's folders where the live one does not.
  const live = filter.live && caller.folders === null;
  return catalog.db
    .selectFrom('unmapped')
    .select((eb) => ['tag', eb.fn.countAll<number>().as('assets')])
    .where(
      'seq',
      'in',
      fullAccessScope(catalog, { ...filter, live }, caller).query.select('assets.seq'),
    )
    .groupBy('tag')
    .orderBy('assets', 'desc')
    .orderBy('tag')
    .limit(limit)
    .execute();
}
