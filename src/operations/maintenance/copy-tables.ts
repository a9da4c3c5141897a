import { sql } from 'kysely';
import { reindexRange } from '../../assets/indexing/reindex-range.ts';
import type { Db, Tx } from '../../storage/catalog/catalog.ts';
import {
  isAboutSurroundings,
  writeMarker,
  type MarkerName,
} from '../../storage/catalog/markers.ts';
import type { Tables } from '../../storage/catalog/tables.ts';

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
  examples: 'copy',
  lessons: 'copy',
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
  changedGalleries: 'copy',
  noticeCursors: 'copy',
  journalCursors: 'copy',
  supersededRenditions: 'copy',
  publications: 'copy',
  publishedFiles: 'copy',
  aemPlaces: 'copy',
  stepTotals: 'copy',
  failureTotals: 'copy',
  reviewTotals: 'copy',
  spotChecks: 'copy',
  ruleSets: 'copy',
  unfinishedAssets: 'copy',
  processes: 'about the old place',
  receipts: 'copy',
  results: 'copy',
  transfers: 'copy',
  folders: 'copy',
  folderMoves: 'copy',
  folderRenames: 'copy',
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
export async function copyTables(
  from: Pick<Tx, 'db' | 'engine'>,
  { db, engine }: Tx,
): Promise<void> {
  // A server that ran on the empty database has left its rules, and cursors in its journal.
  for (const table of ['noticeCursors', 'journalCursors', 'journal', 'ruleSets'] as const)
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
export function rebuildSearch(tx: Tx): Promise<number> {
  return reindexRange(tx, 0, Number.MAX_SAFE_INTEGER);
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
