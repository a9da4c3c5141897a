import type { Tagging } from '../../../processing/tagging/tagger.ts';
import { toBytes } from '../../../processing/tagging/vectors.ts';
import type { Catalog, Db, Tx } from '../../../storage/catalog/catalog.ts';
import type { Tables } from '../../../storage/catalog/tables.ts';
import type { VersionRecord } from '../../records/records.ts';

type Embedding = Pick<Tables['embeddings'], 'model' | 'vector'>;

const LOCK = 'embeddings';

export function embeddingRow(model: string, embedding: Float32Array): Embedding {
  return { model, vector: Buffer.from(toBytes(embedding).buffer) };
}

export function vectorOf(stored: Uint8Array): Int8Array {
  return new Int8Array(stored.buffer, stored.byteOffset, stored.length);
}

/**
 * Replaces a version's embedding. If the tagging has none, the version drops out of picture search.
 */
export async function storeEmbedding(
  { db, engine }: Tx,
  { asset, version: { arrival } }: VersionRecord,
  { embedding, embeddedBy }: Tagging,
): Promise<void> {
  await db
    .deleteFrom('embeddings')
    .where('assetSeq', '=', asset.seq)
    .where('arrival', '=', arrival)
    .execute();
  if (!embedding || !embeddedBy) return;
  await engine.lock(db, LOCK, 'shared');
  await db
    .insertInto('embeddings')
    .values({
      assetSeq: asset.seq,
      arrival,
      ...embeddingRow(embeddedBy, Float32Array.from(embedding)),
    })
    .execute();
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
