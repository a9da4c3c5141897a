import type { Expression, Kysely, SqlBool, Transaction } from 'kysely';
import { codeOf } from '../errors.ts';
import type { Tables, Timestamp } from './tables.ts';

const DEADLOCK = '40P01';
const DEADLOCK_ATTEMPTS = 5;

/** For reading: the catalog itself, or a transaction. */
export type Db = Kysely<Tables>;

/** The little that differs between database engines. */
export interface Engine {
  name: 'sqlite' | 'postgres';
  db: Db;
  /** Keeps other transactions that ask for the same name waiting until this one ends. */
  lock(tx: Db, name: string): Promise<void>;
  indexWords(tx: Db, seq: number, words: string[]): Promise<void>;
  /** Whether a row of `assets` was indexed with all these words. One ending in `*` is a prefix. */
  hasWords(words: string[]): Expression<SqlBool>;
}

/** A write transaction. */
export interface Tx {
  db: Transaction<Tables>;
  engine: Engine;
  /** Who or what is making the change, for the journal. */
  actor: string;
}

/** The record of every asset. Temporal drives the work, but forgets it when it is done. */
export class Catalog {
  readonly engine: Engine;
  readonly db: Db;
  readonly #actor: string;

  constructor(engine: Engine, actor = 'millrace') {
    this.#actor = actor;
    this.engine = engine;
    this.db = engine.db;
  }

  /** The same catalog, with its changes put down to someone. */
  as(actor: string): Catalog {
    return new Catalog(this.engine, actor);
  }

  /**
   * Durable once it resolves. `work` holds up other writers, so it does no I/O but SQL through `tx`.
   * It is run again if Postgres picks it to end a deadlock.
   */
  async write<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.db
          .transaction()
          .execute((db) => work({ db, engine: this.engine, actor: this.#actor }));
      } catch (error) {
        if (codeOf(error) !== DEADLOCK || attempt === DEADLOCK_ATTEMPTS) throw error;
      }
    }
  }

  close(): Promise<void> {
    return this.db.destroy();
  }
}

export function now(offsetMs = 0): Timestamp {
  return new Date(Date.now() + offsetMs).toISOString();
}
