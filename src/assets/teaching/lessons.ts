import type { SelectQueryBuilder } from 'kysely';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { Tables } from '../../storage/catalog/tables.ts';

/** A lesson is fitted again once the library has doubled, and has grown by this many. */
const LEAST_GROWTH = 20;

type Due = Pick<Tables['lessons'], 'term' | 'state' | 'revision'> & { model: string };

export function dueLessons(
  db: Db,
  model: string,
  librarySize: number,
): SelectQueryBuilder<Tables, 'lessons', Due> {
  return db
    .selectFrom('lessons')
    .select(['term', 'state', 'revision', 'model'])
    .where((eb) =>
      eb('state', '!=', 'fitted')
        .or('model', '!=', model)
        .or('librarySize', '<', Math.floor((librarySize - LEAST_GROWTH) / 2)),
    );
}

/** About how many pictures a model has embedded. It needs no count. */
export async function librarySizeOf(db: Db, model: string): Promise<number> {
  const ofModel = db.selectFrom('embeddings').select('seq').where('model', '=', model).limit(1);
  const first = await ofModel.orderBy('seq').executeTakeFirst();
  const last = await ofModel.orderBy('seq', 'desc').executeTakeFirst();
  return first && last ? last.seq - first.seq + 1 : 0;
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
