import { createHash } from 'node:crypto';
import { sql } from 'kysely';
import pLimit from 'p-limit';
import { TRANSFER_SCHEME } from '../../assets/records/transfer-location.ts';
import { PermanentError } from '../../platform/errors.ts';
import { partsOf } from '../../sources/transfers/transfers.ts';
import { MissingBlobError, type BlobStore } from '../../storage/blobs/blob-store.ts';
import type { Db } from '../../storage/catalog/catalog.ts';

/** A blob, or a part of an accepted upload that has yet to be joined. A part has no hash. */
interface StoredFile {
  key: string;
  bytes: number;
  sha256?: string;
}

export interface BlobsCopied {
  count: number;
  /** The keys that the source lacks, or whose bytes are wrong there. */
  unusable: string[];
}

const PAGE = 200;
const PARALLEL = 4;

class DamagedBlobError extends PermanentError {}

/** Copies every file that the catalog names, and skips those that are already there. */
export async function copyBlobs(
  db: Db,
  from: BlobStore,
  to: BlobStore,
  onBytes: (bytes: number) => void,
): Promise<BlobsCopied> {
  const copied: BlobsCopied = { count: 0, unusable: [] };
  for await (const files of filesNamedBy(db)) {
    await pLimit(PARALLEL).map(files, async (file) => {
      await copyFile(from, to, file).catch((error: unknown) => {
        if (!(error instanceof MissingBlobError || error instanceof DamagedBlobError)) throw error;
        copied.unusable.push(file.key);
      });
      onBytes(file.bytes);
    });
    copied.count += files.length;
  }
  return copied;
}

async function* filesNamedBy(db: Db): AsyncGenerator<StoredFile[]> {
  const blobs = db.selectFrom('blobs').selectAll().orderBy('sha256').limit(PAGE);
  for (let after: string | undefined = ''; after !== undefined;) {
    const page: StoredFile[] = await blobs.where('sha256', '>', after).execute();
    yield page;
    after = page.at(-1)?.sha256;
  }
  yield await partsAwaitingJoin(db);
}

export async function keysNamedBy(db: Db): Promise<Set<string>> {
  const keys = new Set<string>();
  for await (const files of filesNamedBy(db)) for (const { key } of files) keys.add(key);
  return keys;
}

async function partsAwaitingJoin(db: Db): Promise<StoredFile[]> {
  const transfers = await db
    .selectFrom('transfers')
    .innerJoin('versions', 'versions.assetId', 'transfers.assetId')
    .selectAll('transfers')
    .where('url', '=', sql<string>`${sql.lit(TRANSFER_SCHEME)} || transfers.id`)
    .where('sha256', 'is', null)
    .execute();
  return transfers.flatMap(partsOf);
}

async function copyFile(from: BlobStore, to: BlobStore, file: StoredFile): Promise<void> {
  const { key, bytes, sha256 } = file;
  if ((await to.sizeOf(key)) === bytes) return;
  // An interrupted copy may have left part of it.
  await to.remove(key);
  const content = await from.read(key);
  async function* checked(): AsyncGenerator<Buffer> {
    const hash = createHash('sha256');
    for await (const chunk of content as AsyncIterable<Buffer>) {
      hash.update(chunk);
      yield chunk;
    }
    if (sha256 !== undefined && hash.digest('hex') !== sha256) throw new DamagedBlobError(key);
  }
  await to.write(key, checked()).finally(() => content.destroy());
}
