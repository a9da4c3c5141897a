import { sql } from 'kysely';
import { findAsset } from '../../assets/records/records.ts';
import type { Db, Tx } from '../../storage/catalog/catalog.ts';
import {
  isAboutSurroundings,
  writeMarker,
  type MarkerName,
} from '../../storage/catalog/markers.ts';
import type { Tables } from '../../storage/catalog/tables.ts';
import { reindexPage } from '../housekeeping/rebuild-search.ts';

/**
 * Every table, listed after those it refers to. For a table that is not copied, the value says why.
 */
const TABLES: Record<keyof Tables, 'copy' | 'copy, with its counter' | 'about the old place'> = {
  blobs: 'copy',
  assets: 'copy, with its counter',
  versions: 'copy',
  revisions: 'copy',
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
  undoneRecords: 'copy',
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
  transfers: 'copy',
  folders: 'copy',
  folderMoves: 'copy',
  grantedFolders: 'copy',
  users: 'copy',
  credentials: 'copy',
  removedUsers: 'copy',
  collections: 'copy',
  collectionAssets: 'copy',
  shares: 'copy',
  guesses: 'about the old place',
  reservations: 'about the old place',
  markers: 'copy',
};

const PAGE = 200;

/** Copies one catalog's rows into an empty one on the other database engine. */
export async function copyTables(from: Tx, { db, engine }: Tx): Promise<void> {
  // A server that ran on the empty database may have left cursors at the start of its journal.
  for (const table of ['noticeCursors', 'journalCursors'] as const)
    await db.deleteFrom(table).execute();
  const pagesOf = from.engine.name === 'sqlite' ? sqlitePagesOf : postgresPagesOf;
  for (const [table, treatment] of Object.entries(TABLES) as [keyof Tables, string][]) {
    if (!treatment.startsWith('copy')) continue;
    for await (const rows of pagesOf(from.db, table)) {
      if (table === 'markers') await copyMarkers(rows as Tables['markers'][], db);
      else await db.insertInto(table).values(rows).execute();
    }
    // SQLite counts on from the highest number by itself.
    if (treatment === 'copy' || engine.name === 'sqlite') continue;
    const name = table.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    await sql`select setval(pg_get_serial_sequence(${name}, 'seq'), max(seq))
      from ${sql.table(table)}`.execute(db);
  }
}

async function copyMarkers(markers: Tables['markers'][], db: Db): Promise<void> {
  for (const { name, value } of markers.filter((it) => !isAboutSurroundings(it.name)))
    await writeMarker(db, name as MarkerName, value);
}

/** The search index is rebuilt and not copied, because each database engine has its own kind. */
export async function rebuildSearch(tx: Tx): Promise<number> {
  let count = 0;
  for (let after: number | undefined = 0; after !== undefined;) {
    // Skip locking: nobody else sees these assets yet, and Postgres could not hold that many locks.
    const page = await reindexPage(tx, after, ({ db }, id) => findAsset(db, id));
    count += page.count;
    after = page.last;
  }
  return count;
}

async function* sqlitePagesOf(db: Db, table: keyof Tables): AsyncGenerator<object[]> {
  for (let after = 0; ;) {
    const { rows } = await sql<{ place: number }>`select rowid as place, * from ${sql.table(table)}
      where rowid > ${after} order by rowid limit ${PAGE}`.execute(db);
    const last = rows.at(-1);
    if (!last) return;
    yield rows.map(({ place, ...row }) => row);
    after = last.place;
  }
}

async function* postgresPagesOf(db: Db, table: keyof Tables): AsyncGenerator<object[]> {
  await sql`declare copied no scroll cursor for select * from ${sql.table(table)}`.execute(db);
  for (;;) {
    const { rows } = await sql<object>`fetch ${sql.lit(PAGE)} from copied`.execute(db);
    if (rows.length === 0) break;
    yield rows;
  }
  await sql`close copied`.execute(db);
}
