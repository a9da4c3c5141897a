import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import {
  CompiledQuery,
  Kysely,
  sql,
  SqliteDialect,
  SqliteDriver,
  SqliteQueryCompiler,
  type DatabaseConnection,
  type Dialect,
  type QueryResult,
  type SqliteDatabase,
} from 'kysely';
import { LRUCache } from 'lru-cache';
import { codeOf } from '../../platform/errors.ts';
import type { Engine, TokenGroups } from './catalog.ts';
import { COLUMN_PLUGINS, toIdentifier, toParameter } from './columns.ts';
import type { Tables } from './tables.ts';

/** How long a statement waits for another process's write. */
const LOCK_WAIT_MS = 5000;
/** SQLite's own wait blocks this process and its heartbeats, so it is taken in short turns. */
const BLOCKING_WAIT_MS = 100;
const KEPT_SQL_CHARACTERS = 200_000;

/** Repeats a statement that found the catalog locked, and lets the event loop run in between. */
function waitingForLocks(connection: DatabaseConnection): DatabaseConnection {
  return {
    streamQuery: (query, chunkSize) => connection.streamQuery(query, chunkSize),
    async executeQuery<Row>(query: CompiledQuery): Promise<QueryResult<Row>> {
      for (const deadline = Date.now() + LOCK_WAIT_MS; ; await sleep(1)) {
        try {
          return await connection.executeQuery<Row>(query);
        } catch (error) {
          if (codeOf(error) !== 'SQLITE_BUSY' || Date.now() > deadline) throw error;
        }
      }
    },
  };
}

class CatalogDriver extends SqliteDriver {
  #connection: DatabaseConnection | undefined;

  override async acquireConnection(): Promise<DatabaseConnection> {
    const connection = await super.acquireConnection();
    return (this.#connection ??= waitingForLocks(connection));
  }

  /** A deferred transaction that reads and then writes fails at once if another process wrote. */
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw('begin immediate'));
  }

  /** On a full disk SQLite has already rolled back, and a second rollback would hide the cause. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    await super.rollbackTransaction(connection).catch(() => {});
  }
}

class CatalogCompiler extends SqliteQueryCompiler {
  protected override addParameter(parameter: unknown): void {
    super.addParameter(toParameter(parameter));
  }

  protected override sanitizeIdentifier(name: string): string {
    return super.sanitizeIdentifier(toIdentifier(name));
  }
}

/** Caches prepared statements, because preparing most of them takes longer than running them. */
function withStatementCache(database: Database.Database): SqliteDatabase {
  const statements = new LRUCache<string, Database.Statement>({
    maxSize: KEPT_SQL_CHARACTERS,
    sizeCalculation: (_, text) => text.length,
    memoMethod: (text) => database.prepare(text),
  });
  return { prepare: (text) => statements.memo(text), close: () => database.close() };
}

/** If two processes change a new file's mode at once, SQLite refuses one of them without waiting, to avoid a deadlock. */
function useWriteAheadLog(database: Database.Database): void {
  for (const deadline = Date.now() + LOCK_WAIT_MS; ;) {
    try {
      return void database.pragma('journal_mode = WAL');
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY' || Date.now() > deadline) throw error;
    }
  }
}

/** A catalog in one file, which the processes of one machine share. */
export function sqliteEngine(file: string): Engine {
  const database = new Database(file, { timeout: LOCK_WAIT_MS });
  useWriteAheadLog(database);
  database.pragma('synchronous = FULL');
  database.pragma('foreign_keys = ON');
  database.pragma(`busy_timeout = ${BLOCKING_WAIT_MS}`);

  const config = { database: withStatementCache(database) };
  const dialect: Dialect = Object.assign(new SqliteDialect(config), {
    createDriver: () => new CatalogDriver(config),
    createQueryCompiler: () => new CatalogCompiler(),
  });

  const db = new Kysely<Tables>({ dialect, plugins: COLUMN_PLUGINS });

  return {
    name: 'sqlite',
    db,

    // The one connection is held meanwhile, so no other write can be left unsynced.
    unsynced: (work) =>
      db.connection().execute(async (held) => {
        database.pragma('synchronous = NORMAL');
        try {
          return await work(held);
        } finally {
          database.pragma('synchronous = FULL');
        }
      }),

    // No lock is needed, because SQLite allows only one writer at a time.
    lock: () => Promise.resolve(),

    async indexWords(tx, index, seq, words): Promise<void> {
      const [table, rowid] = [sql.table(index), BigInt(seq)];
      const statement =
        words.length > 0
          ? sql`insert or replace into ${table} (rowid, words) values (${rowid}, ${words.join(' ')})`
          : sql`delete from ${table} where rowid = ${rowid}`;
      await statement.execute(tx);
    },

    hits(index, wanted, unwanted) {
      const quoted = (word: string): string => word.replace(/^[^*]+/, '"$&"');
      const all = (groups: TokenGroups): string =>
        `(${groups.map((anyOf) => `(${anyOf.map(quoted).join(' OR ')})`).join(' AND ')})`;
      const query = [wanted, ...unwanted].map(all).join(' NOT ');
      return sql`(select rowid as hit from ${sql.table(index)} where ${sql.table(index)} match ${query})`;
    },
  };
}
