import {
  CompiledQuery,
  Kysely,
  PostgresDialect,
  PostgresDriver,
  PostgresQueryCompiler,
  sql,
  type DatabaseConnection,
  type Dialect,
} from 'kysely';
import pg from 'pg';
import { codeOf, messageOf, UnreachableError } from '../../platform/errors.ts';
import type { Engine, TokenGroups } from './catalog.ts';
import { COLUMN_PLUGINS, toIdentifier, toParameter } from './columns.ts';
import type { Tables } from './tables.ts';

/** A tsvector holds at most a megabyte. Phrases come last, so only they could be left out. */
const MOST_INDEXED_BYTES = 1_000_000;

/**
 * The SQLSTATEs of a connection that broke, or that the server ended, and of a server that has no
 * room left or has become a replica.
 */
const OUTAGE_STATES = /^(08|53|57P|25P03|25006)/;

/** Node's codes for a certificate from an unknown authority, or for another host. */
const UNTRUSTED = /SELF_SIGNED_CERT|^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_ALTNAME_INVALID/;
const HOW_TO_TRUST =
  ". Unlike psql, Millrace checks the server's certificate and name with sslmode=require too. In DATABASE_URL, " +
  "use the host name on the certificate, and add sslrootcert=FILE with your provider's CA certificate.";

function outageOf(cause: unknown): UnreachableError {
  const remedy = UNTRUSTED.test(codeOf(cause) ?? '') ? HOW_TO_TRUST : '';
  return new UnreachableError(`Postgres cannot be used: ${messageOf(cause)}${remedy}`, { cause });
}

function isOutage(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return OUTAGE_STATES.test(error.code ?? '');
  // A socket's errors have a code. The driver's own, for a socket that closed, have only a message.
  return /^E[A-Z]+$/.test(codeOf(error) ?? '') || /connection/i.test(messageOf(error));
}

class CatalogDriver extends PostgresDriver {
  readonly #watched = new WeakSet<DatabaseConnection>();

  override async acquireConnection(): Promise<DatabaseConnection> {
    const connection = await super.acquireConnection().catch((cause: unknown) => {
      throw outageOf(cause);
    });
    if (this.#watched.has(connection)) return connection;
    this.#watched.add(connection);
    // The connection is changed in place, because the driver needs the same object to release it.
    const execute = connection.executeQuery.bind(connection);
    connection.executeQuery = <Row>(...query: Parameters<typeof execute>) =>
      execute<Row>(...query).catch((error: unknown) => {
        throw isOutage(error) ? outageOf(error) : error;
      });
    return connection;
  }

  /**
   * The timeout stops a frozen process from keeping its locks. It is set for each transaction,
   * because connection poolers reject it as a connection parameter.
   */
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    const statement = "begin; set local idle_in_transaction_session_timeout = '15s'";
    await connection.executeQuery(CompiledQuery.raw(statement));
  }

  /** On a broken connection the rollback fails too, which would hide the cause. */
  override async rollbackTransaction(
    connection: Parameters<PostgresDriver['rollbackTransaction']>[0],
  ): Promise<void> {
    await super.rollbackTransaction(connection).catch(() => {});
  }
}

class CatalogCompiler extends PostgresQueryCompiler {
  protected override addParameter(parameter: unknown): void {
    super.addParameter(toParameter(parameter));
  }

  protected override sanitizeIdentifier(name: string): string {
    return super.sanitizeIdentifier(toIdentifier(name));
  }
}

/** A catalog that any number of machines share. */
export function postgresEngine(url: string): Engine {
  const types = new pg.TypeOverrides();
  // Sizes, counts and sequence numbers stay far below 2^53.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    application_name: 'millrace',
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    types,
  });
  // Without these listeners, a lost connection would crash the process. The affected query still
  // reports the error.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));

  const dialect: Dialect = Object.assign(new PostgresDialect({ pool }), {
    createDriver: () => new CatalogDriver({ pool }),
    createQueryCompiler: () => new CatalogCompiler(),
  });

  const db = new Kysely<Tables>({ dialect, plugins: COLUMN_PLUGINS });

  return {
    name: 'postgres',
    db,

    // Postgres groups its commits by itself, and waiting for one holds up no other writer.
    unsynced: (work) => work(db),

    async lock(tx, name, mode): Promise<void> {
      const lock = mode ? sql`pg_advisory_xact_lock_shared` : sql`pg_advisory_xact_lock`;
      await sql`select ${lock}(hashtextextended(${name}, 0))`.execute(tx);
    },

    async indexWords(tx, index, seq, words): Promise<void> {
      let bytes = 0;
      const kept = words.filter(
        (word) => (bytes += Buffer.byteLength(word) + 1) <= MOST_INDEXED_BYTES,
      );
      const [table, text] = [sql.table(index), kept.join(' ')];
      await sql`insert into ${table} values (${seq}, array_to_tsvector(string_to_array(${text}, ' ')))
        on conflict (seq) do update set words = excluded.words
        where ${table}.words != excluded.words`.execute(tx);
    },

    hits(index, wanted, unwanted) {
      const quoted = (word: string): string => word.replace(/^[^*]+/, "'$&'").replace('*', ':*');
      const all = (groups: TokenGroups): string =>
        `(${groups.map((anyOf) => `(${anyOf.map(quoted).join('|')})`).join('&')})`;
      const query = [wanted, ...unwanted].map(all).join('&!');
      return sql`(select seq as hit from ${sql.table(index)} where words @@ ${query}::tsquery)`;
    },
  };
}
