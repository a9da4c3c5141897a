import { sql } from 'kysely';
import { vectorOf } from '../../../processing/tagging/vectors.ts';
import type { Catalog, Db, Tx } from '../../../storage/catalog/catalog.ts';
import type { Tables, Version } from '../../../storage/catalog/tables.ts';

type Embedding = Pick<Tables['embeddings'], 'model' | 'vector'>;

const LOCK = 'embeddings';

/** Gives a version its embedding, in place of any other. Returns whether that is new. */
export async function storeEmbedding(
  { db, engine }: Tx,
  { assetSeq, arrival, model }: { assetSeq: number; arrival: number; model: string },
  bytes: Int8Array,
): Promise<boolean> {
  const vector = Buffer.from(bytes);
  const stored = await findEmbedding(db, assetSeq, arrival);
  if (stored?.model === model && vector.equals(stored.vector)) return false;
  if (stored)
    await db
      .deleteFrom('embeddings')
      .where('assetSeq', '=', assetSeq)
      .where('arrival', '=', arrival)
      .execute();
  await engine.lock(db, LOCK, 'shared');
  await db.insertInto('embeddings').values({ assetSeq, arrival, model, vector }).execute();
  return true;
}

/** What a model has seen in this preview, for this version or for any other of the same file. */
export async function embeddingOfPreview(
  db: Db,
  { sha256 }: Version,
  preview: string,
  model: string,
): Promise<Int8Array | undefined> {
  const row = await db
    .selectFrom('versions')
    .crossJoin('assets')
    .crossJoin('embeddings')
    .select('vector')
    .where('versions.sha256', '=', sha256)
    .where(sql`cast(versions.tagging as text)`, 'like', `%"${preview}"%`)
    .whereRef('assets.id', '=', 'versions.assetId')
    .whereRef('embeddings.assetSeq', '=', 'assets.seq')
    .whereRef('embeddings.arrival', '=', 'versions.arrival')
    // As an expression, so that no planner starts from all of the model's embeddings.
    .where(sql`embeddings.model || ''`, '=', model)
    .limit(1)
    .executeTakeFirst();
  return row && vectorOf(row.vector);
}

export function findEmbedding(
  db: Db,
  assetSeq: number,
  arrival: number,
): Promise<Embedding | undefined> {
  return db
    .selectFrom('embeddings')
    .select(['model', 'vector'])
    .where('assetSeq', '=', assetSeq)
    .where('arrival', '=', arrival)
    .executeTakeFirst();
}

/**
 * Returns the newest `seq` up to which every row is committed. On Postgres, rows commit out of
 * order, so if there is any after `known`, this waits for the transactions that are writing one.
 */
export async function committedUpTo(catalog: Catalog, known: number): Promise<number> {
  const newest = async (db: Db): Promise<number> => {
    const query = db.selectFrom('embeddings').select((eb) => eb.fn.max('seq').as('seq'));
    return (await query.executeTakeFirst())?.seq ?? 0;
  };
  if ((await newest(catalog.db)) <= known) return known;
  return catalog.write(async ({ db, engine }) => {
    await engine.lock(db, LOCK);
    return newest(db);
  });
}
