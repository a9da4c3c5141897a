import { createHash } from 'node:crypto';
import { sql } from 'kysely';
import pLimit from 'p-limit';
import { findAsset } from '../../assets/records/records.ts';
import { PermanentError } from '../../platform/errors.ts';
import type { BlobStore } from '../../storage/blobs/blob-store.ts';
import type { Db, Tx } from '../../storage/catalog/catalog.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import { reindexPage } from '../housekeeping/rebuild-search.ts';
import type { Services } from '../services.ts';

/**
 * Every table, listed after those it refers to. For a table that is not copied, the value says why.
 */
const TABLES: Record<keyof Tables, 'copy' | 'copy, with its counter' | 'about the old place'> = {
  blobs: 'copy',
  assets: 'copy, with its counter',
  versions: 'copy',
  steps: 'copy',
  stepCalls: 'copy',
  renditions: 'copy',
  embeddings: 'copy, with its counter',
  fingerprints: 'copy, with its counter',
  decisions: 'copy, with its counter',
  snapshots: 'copy',
  liveRenditions: 'copy',
  holds: 'copy',
  heldBytes: 'copy',
  heldAssets: 'copy',
  publicCopies: 'copy',
  withdrawnFiles: 'copy',
  paths: 'copy',
  formerPaths: 'copy',
  unmapped: 'copy',
  sortKeys: 'copy',
  batchAssets: 'copy',
  outbox: 'copy, with its counter',
  jobs: 'copy',
  imports: 'copy',
  importChunks: 'copy',
  importItems: 'copy, with its counter',
  tombstones: 'copy',
  journal: 'copy, with its counter',
  deliveries: 'copy',
  followed: 'copy',
  noticeCursors: 'copy',
  journalCursors: 'copy',
  supersededRenditions: 'copy',
  publications: 'copy',
  publishedFiles: 'copy',
  aemPlaces: 'copy',
  stepTotals: 'copy',
  workers: 'about the old place',
  receipts: 'copy',
  results: 'copy',
  transfers: 'about the old place',
  folders: 'copy',
  users: 'copy',
  credentials: 'copy',
  removedUsers: 'copy',
  collections: 'copy',
  collectionAssets: 'copy',
  shares: 'copy',
  guesses: 'about the old place',
  reservations: 'about the old place',
  markers: 'about the old place',
};

const PAGE = 200;

export interface Copied {
  assets: number;
  blobs: number;
}

export async function bytesToCopy({ catalog }: Services): Promise<number> {
  const sum = catalog.db
    .selectFrom('blobs')
    .select((eb) => eb.fn.sum<number | null>('bytes').as('total'));
  return (await sum.executeTakeFirstOrThrow()).total ?? 0;
}

/**
 * Copies an embedded installation into an empty one on Postgres, and leaves the source unchanged.
 * The catalog is copied atomically, and a second try skips the blobs that are already there.
 */
export function copyInstallation(
  source: Services,
  target: Services,
  onBytes: (bytes: number) => void,
): Promise<Copied> {
  // Hold the source's write lock throughout, so that it accepts nothing that the copy would miss.
  return source.catalog.write(async ({ db: from }) => {
    await requireEmpty(target.catalog.db);
    if (
      await from
        .selectFrom('transfers')
        .select('id')
        .where('assetId', 'is not', null)
        .where('isJoined', '=', 0)
        .executeTakeFirst()
    ) {
      throw new PermanentError(
        'Some uploads are still in parts. Let Millrace process them, then copy.',
      );
    }
    const copied = { assets: 0, blobs: 0 };
    for await (const blobs of pagesOf(from, 'blobs')) {
      await pLimit(4).map(blobs as Tables['blobs'][], async (blob) => {
        await copyBlob(source.store, target.store, blob);
        onBytes(blob.bytes);
      });
      copied.blobs += blobs.length;
    }
    await target.catalog.write(async (tx) => {
      await tx.engine.lock(tx.db, 'copy');
      await requireEmpty(tx.db);
      await copyTables(from, tx);
      copied.assets = await rebuildSearch(tx);
    });
    return copied;
  });
}

async function requireEmpty(db: Db): Promise<void> {
  if (!(await db.selectFrom('assets').select('id').limit(1).executeTakeFirst())) return;
  throw new PermanentError(
    'The catalog at DATABASE_URL has assets already. Use an empty database.',
  );
}

async function copyBlob(from: BlobStore, to: BlobStore, blob: Tables['blobs']): Promise<void> {
  if ((await to.sizeOf(blob.key)) === blob.bytes) return;
  const content = await from.read(blob.key);
  async function* checked(): AsyncGenerator<Buffer> {
    const hash = createHash('sha256');
    for await (const chunk of content as AsyncIterable<Buffer>) {
      hash.update(chunk);
      yield chunk;
    }
    if (hash.digest('hex') === blob.sha256) return;
    throw new PermanentError(`Blob ${blob.key} is damaged. Restore it, then copy again.`);
  }
  await to.write(blob.key, checked());
}

async function copyTables(from: Db, { db }: Tx): Promise<void> {
  // A server that ran on the empty database may have left cursors at the start of its journal.
  for (const table of ['noticeCursors', 'journalCursors'] as const)
    await db.deleteFrom(table).execute();
  for (const [table, treatment] of Object.entries(TABLES) as [keyof Tables, string][]) {
    if (!treatment.startsWith('copy')) continue;
    for await (const rows of pagesOf(from, table))
      await db.insertInto(table).values(rows).execute();
    if (treatment === 'copy') continue;
    const name = table.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    await sql`select setval(pg_get_serial_sequence(${name}, 'seq'), max(seq))
      from ${sql.table(table)}`.execute(db);
  }
}

/** The search index is rebuilt and not copied, because each database engine has its own kind. */
async function rebuildSearch(tx: Tx): Promise<number> {
  let count = 0;
  for (let after: number | undefined = 0; after !== undefined;) {
    // Skip locking: nobody else sees these assets yet, and Postgres could not hold that many locks.
    const page = await reindexPage(tx, after, ({ db }, id) => findAsset(db, id));
    count += page.count;
    after = page.last;
  }
  return count;
}

async function* pagesOf(db: Db, table: keyof Tables): AsyncGenerator<object[]> {
  for (let after = 0; ;) {
    const { rows } = await sql<{ place: number }>`select rowid as place, * from ${sql.table(table)}
      where rowid > ${after} order by rowid limit ${PAGE}`.execute(db);
    const last = rows.at(-1);
    if (!last) return;
    yield rows.map(({ place, ...row }) => row);
    after = last.place;
  }
}
