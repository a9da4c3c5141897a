import { createHash, randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import type { Logger } from '../../platform/log.ts';
import { now, type Catalog, type Tx } from '../catalog/catalog.ts';
import { MissingBlobError, type BlobStore, type ByteRange } from './blob-store.ts';

const HOUR_MS = 3_600_000;
/** How long a write may take, from its first byte to its claim. */
const RESERVATION_MS = 24 * HOUR_MS;
/** How far the clocks of two machines may differ. */
const CLOCK_MARGIN_MS = HOUR_MS;
const LAPSED = new Date(0).toISOString();

/** Bytes that are in storage, and will be removed again unless a transaction claims them. */
export interface StagedBlob {
  key: string;
  sha256: string;
  bytes: number;
  /**
   * Set if storage has lost the existing copy of these bytes: the key of the copy that this
   * replaces.
   */
  replaces?: string;
}

export type Stage = (source: AsyncIterable<Uint8Array> | Uint8Array[]) => Promise<StagedBlob>;

/**
 * Stores bytes by their SHA-256, keeping one copy however often they arrive.
 *
 * A key is reserved in the catalog before it is written. Clean-up removes only reserved keys, so it
 * never has to list the store, and a wrong or empty catalog cannot make it remove an original.
 */
export class Blobs {
  readonly #catalog: Catalog;
  readonly #store: BlobStore;
  readonly #log: Logger;

  constructor(catalog: Catalog, store: BlobStore, log: Logger) {
    this.#catalog = catalog;
    this.#store = store;
    this.#log = log;
  }

  /** Lets `work` stage bytes and claim them. Whatever it leaves unclaimed is removed afterwards. */
  async staging<Result>(work: (stage: Stage) => Promise<Result>): Promise<Result> {
    const writes = new Map<string, Promise<StagedBlob>>();
    try {
      return await work((source) => {
        const key = randomUUID();
        const write = this.#write(key, source);
        writes.set(key, write);
        return write;
      });
    } finally {
      // If one write fails, another may still be under way, and would leave bytes that no key is reserved for.
      await Promise.allSettled(writes.values());
      await this.#release([...writes.keys()]).catch((err: unknown) => {
        this.#log.warn({ err }, 'Unclaimed bytes could not be removed yet; the sweep will do it');
      });
    }
  }

  /** Removes a batch of blobs that purges have freed, or that dead processes left unclaimed. */
  async collectAbandoned(): Promise<'more' | void> {
    const abandoned = await this.#catalog.db
      .selectFrom('reservations')
      .select('key')
      .where('expiresAt', '<', now(-CLOCK_MARGIN_MS))
      .limit(200)
      .execute();
    await this.#release(abandoned.map(({ key }) => key));
    return abandoned.length > 0 ? 'more' : undefined;
  }

  async hasAll(hashes: string[]): Promise<boolean> {
    for (const sha256 of hashes) {
      const blob = await this.#find(sha256);
      if (!blob || (await this.#store.sizeOf(blob.key)) === undefined) return false;
    }
    return true;
  }

  async read(sha256: string, range?: ByteRange): Promise<Readable> {
    return this.#store.read(await this.#keyOf(sha256), range);
  }

  async withFile<Result>(sha256: string, use: (file: string) => Promise<Result>): Promise<Result> {
    return this.#store.withFile(await this.#keyOf(sha256), use);
  }

  async #write(key: string, source: Parameters<Stage>[0]): Promise<StagedBlob> {
    const expiresAt = now(RESERVATION_MS);
    await this.#catalog.db.insertInto('reservations').values({ key, expiresAt }).execute();
    const hash = createHash('sha256');
    let bytes = 0;
    async function* measured(): AsyncGenerator<Uint8Array> {
      for await (const chunk of source) {
        hash.update(chunk);
        bytes += chunk.length;
        yield chunk;
      }
    }
    await this.#store.write(key, measured());
    const sha256 = hash.digest('hex');
    const kept = await this.#find(sha256);
    const isLost = kept && (await this.#store.sizeOf(kept.key)) !== bytes;
    return { key, sha256, bytes, replaces: isLost ? kept.key : undefined };
  }

  async #release(keys: string[]): Promise<void> {
    if (keys.length === 0) return;
    const { db } = this.#catalog;
    // Expire the reservations first. This resolves any race with a claim, even one that is still
    // committing.
    const unclaimed = await db
      .updateTable('reservations')
      .set({ expiresAt: LAPSED })
      .where('key', 'in', keys)
      .returning('key')
      .execute();
    if (unclaimed.length === 0) return;
    for (const { key } of unclaimed) await this.#store.remove(key);
    await db.deleteFrom('reservations').where('key', 'in', keys).execute();
  }

  #find(sha256: string): Promise<{ key: string } | undefined> {
    return this.#catalog.db
      .selectFrom('blobs')
      .select('key')
      .where('sha256', '=', sha256)
      .executeTakeFirst();
  }

  async #keyOf(sha256: string): Promise<string> {
    const blob = await this.#find(sha256);
    if (!blob) throw new MissingBlobError(sha256);
    return blob.key;
  }
}

/**
 * Makes staged bytes permanent. If the same bytes are already stored, the staged copy stays
 * unclaimed.
 */
export async function claimBlob({ db, engine }: Tx, blob: StagedBlob): Promise<void> {
  const { key, sha256, bytes, replaces = '' } = blob;
  // The lock stops a purge from finding the blob unused just as it is being claimed again.
  await engine.lock(db, `blob ${sha256}`);
  const added = await db
    .insertInto('blobs')
    .values({ sha256, key, bytes })
    .onConflict((conflict) =>
      conflict.column('sha256').doUpdateSet({ key }).where('blobs.key', '=', replaces),
    )
    .returning('key')
    .executeTakeFirst();
  if (!added) return;
  await db
    .deleteFrom('reservations')
    .where('key', '=', key)
    .where('expiresAt', '>', now())
    .returning('key')
    .executeTakeFirstOrThrow(() => new Error('The file took over a day to arrive; send it again.'));
}

/**
 * Drops a blob that nothing uses. Its key becomes an expired reservation, so that the sweep removes
 * the bytes.
 */
export async function dropBlob({ db }: Tx, sha256: string): Promise<void> {
  const dropped = await db
    .deleteFrom('blobs')
    .where('sha256', '=', sha256)
    .returning('key')
    .executeTakeFirst();
  if (dropped)
    await db.insertInto('reservations').values({ key: dropped.key, expiresAt: LAPSED }).execute();
}
