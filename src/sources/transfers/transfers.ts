import { randomUUID } from 'node:crypto';
import byteSize from 'bytes';
import { sql } from 'kysely';
import pLimit from 'p-limit';
import { hashOf } from '../../assets/access/credentials.ts';
import type { Limits } from '../../assets/intake/limits.ts';
import { TRANSFER_SCHEME } from '../../assets/records/transfer-location.ts';
import { PermanentError, Refusal } from '../../platform/errors.ts';
import { newToken } from '../../platform/secrets.ts';
import type { BlobStore } from '../../storage/blobs/blob-store.ts';
import { now, type Db } from '../../storage/catalog/catalog.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import type { Services } from '../services.ts';

// A transfer is a file that arrives in parts. They wait in storage, and the `fetch` step joins and
// hashes them, so that no request takes long and, on S3, no byte passes through a server.

export type Transfer = Tables['transfers'];

export const TRANSFER_LASTS_MS = 24 * 3_600_000;
const SMALLEST_PART = 8 * 2 ** 20;
const MOST_PARTS = 1000;
/** Extra time for a part whose upload began just before its URL expired. */
const GRACE_MS = 3_600_000;

export function newTransfer(owner: string, name: string, bytes: number, limits: Limits): Transfer {
  if (bytes === 0) throw new Refusal('invalid', `"${name}" is empty.`);
  if (bytes > limits.fileSize) {
    throw new Refusal(
      'too-large',
      `"${name}" is over the limit of ${byteSize.format(limits.fileSize)} (limits.fileSize).`,
    );
  }
  const partSize = Math.max(SMALLEST_PART, Math.ceil(bytes / MOST_PARTS));
  const expiresAt = now(TRANSFER_LASTS_MS);
  return {
    id: randomUUID(),
    secret: newToken(),
    owner,
    name,
    bytes,
    partSize,
    assetId: null,
    isJoined: 0,
    expiresAt,
  };
}

export async function saveTransfers(db: Db, transfers: Transfer[]): Promise<void> {
  await db.insertInto('transfers').values(transfers).execute();
}

export function findTransfer(db: Db, id: string): Promise<Transfer | undefined> {
  return db.selectFrom('transfers').selectAll().where('id', '=', id).executeTakeFirst();
}

export interface Part {
  key: string;
  bytes: number;
  signature: string;
}

export function partsOf({ id, secret, bytes, partSize }: Transfer): Part[] {
  return Array.from({ length: Math.ceil(bytes / partSize) }, (_, index) => ({
    key: `${id}.part${index}`,
    bytes: Math.min(partSize, bytes - index * partSize),
    signature: hashOf(`${index} ${secret}`),
  }));
}

export function isPartKey(key: string): boolean {
  return /\.part\d+$/.test(key);
}

export async function requireAllParts(store: BlobStore, transfer: Transfer): Promise<void> {
  await pLimit(8).map(partsOf(transfer), async ({ key, bytes }, index) => {
    if ((await store.sizeOf(key)) === bytes) return;
    throw new Refusal(
      'invalid',
      `Part ${index} of "${transfer.name}" has not arrived whole. Send it, then complete again.`,
    );
  });
}

export async function* joinParts(
  { catalog, store }: Services,
  location: string,
  signal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const transfer = await findTransfer(catalog.db, location.slice(TRANSFER_SCHEME.length));
  if (!transfer) throw new PermanentError('The parts of this upload are gone. Upload it again.');
  for (const { key } of partsOf(transfer)) {
    signal.throwIfAborted();
    yield* await store.read(key);
  }
}

/**
 * Removes parts that have been joined or abandoned. Parts that a version still needs are kept,
 * however old they are.
 */
export async function clearTransfers({ catalog: { db }, store }: Services): Promise<'more' | void> {
  const lapsed = now(-GRACE_MS);
  const done = await db
    .selectFrom('transfers')
    .selectAll()
    .where((eb) =>
      eb('expiresAt', '<', lapsed).or(eb('assetId', 'is not', null).and('isJoined', '=', 0)),
    )
    .where((eb) =>
      eb.not(
        eb.exists(
          eb
            .selectFrom('versions')
            .select('arrival')
            .whereRef('versions.assetId', '=', 'transfers.assetId')
            .where('url', '=', sql<string>`${sql.lit(TRANSFER_SCHEME)} || transfers.id`)
            .where('sha256', 'is', null),
        ),
      ),
    )
    .limit(20)
    .execute();
  for (const transfer of done) {
    for (const { key } of partsOf(transfer)) await store.remove(key);
    // Keep the row until after its URLs expire, to answer a repeated completion request and to
    // remove any part that arrives late.
    if (transfer.expiresAt < lapsed)
      await db.deleteFrom('transfers').where('id', '=', transfer.id).execute();
    else
      await db
        .updateTable('transfers')
        .set({ isJoined: 1 })
        .where('id', '=', transfer.id)
        .execute();
  }
  return done.length > 0 ? 'more' : undefined;
}
