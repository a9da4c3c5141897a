import type { Db } from './catalog.ts';

export type MarkerName =
  /** The id of the Temporal namespace that was last seen, and our Schedules and watchers in it. */
  | 'namespace'
  | 'schedules'
  | 'watchers'
  | 'paused'
  /** While an upgrade is under way: the `seq` of the last asset that is done. */
  | 'revised up to'
  | 'reindexed up to'
  | 'sorted up to'
  /** The id of the store that holds the blobs. */
  | 'storage'
  /** In a restored catalog that has not been reconciled: when it was closed. */
  | 'closed'
  /** The place that a target of this name publishes to. */
  | `target ${string}`
  /** For a feed: how many records each source had, and what its watched folders held. */
  | `sources ${string}`
  | `watched ${string}`;

const ABOUT_SURROUNDINGS: string[] = [
  'namespace',
  'schedules',
  'watchers',
  'paused',
  'storage',
] satisfies MarkerName[];

/** Whether a marker would be wrong in a copy that has another database, store and Temporal. */
export function isAboutSurroundings(name: string): boolean {
  return ABOUT_SURROUNDINGS.includes(name);
}

export async function readMarker(db: Db, name: MarkerName): Promise<string | undefined> {
  const row = await db
    .selectFrom('markers')
    .select('value')
    .where('name', '=', name)
    .executeTakeFirst();
  return row?.value;
}

export async function writeMarker(db: Db, name: MarkerName, value: string): Promise<void> {
  await db
    .insertInto('markers')
    .values({ name, value })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
    .execute();
}

export async function removeMarker(db: Db, name: MarkerName): Promise<void> {
  await db.deleteFrom('markers').where('name', '=', name).execute();
}
