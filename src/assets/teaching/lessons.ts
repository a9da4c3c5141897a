import type { SelectQueryBuilder } from 'kysely';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { Tables } from '../../storage/catalog/tables.ts';

/** A lesson is fitted again once the library has doubled, and has grown by this many. */
const LEAST_GROWTH = 20;

type Due = Pick<Tables['lessons'], 'term' | 'state' | 'revision'> & { model: string };

export function dueLessons(
  db: Db,
  model: string,
  libraryEnd: number,
): SelectQueryBuilder<Tables, 'lessons', Due> {
  return db
    .selectFrom('lessons')
    .select(['term', 'state', 'revision', 'model'])
    .where((eb) =>
      eb('state', '!=', 'fitted')
        .or('model', '!=', model)
        .or('libraryEnd', '<', Math.floor((libraryEnd - LEAST_GROWTH) / 2)),
    );
}

export async function libraryEndOf(db: Db, model: string): Promise<number> {
  const { end } = await db
    .selectFrom('embeddings')
    .select((eb) => eb.fn.max('seq').as('end'))
    .where('model', '=', model)
    .executeTakeFirstOrThrow();
  return end ?? 0;
}

/** The model that embedded the latest picture. A server goes by that, so that it need not load one. */
export async function latestModel(db: Db): Promise<string | undefined> {
  const latest = db.selectFrom('embeddings').select('model').orderBy('seq', 'desc').limit(1);
  return (await latest.executeTakeFirst())?.model;
}

export function asBytes(floats: Float32Array | null | undefined): Buffer | null {
  return floats ? Buffer.from(floats.buffer, floats.byteOffset, floats.byteLength) : null;
}

/** It copies, since a driver's buffer may start at any offset. */
export function asFloats(bytes: Uint8Array): Float32Array {
  return new Float32Array(Uint8Array.from(bytes).buffer);
}
