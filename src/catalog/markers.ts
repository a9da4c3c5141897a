import type { Db } from './catalog.ts';

/** `namespace` is the id of the Temporal namespace last seen, and `storage` says where blobs are. */
type MarkerName = 'namespace' | 'storage';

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
