import { EventEmitter } from 'node:events';
import type { Expression, Kysely, Transaction } from 'kysely';
import type { Caller } from '../../assets/access/caller.ts';
import { codeOf } from '../../platform/errors.ts';
import type { Tables, Timestamp } from './tables.ts';

const DEADLOCK = '40P01';
const DEADLOCK_ATTEMPTS = 5;

/** The actor of what Millrace does by itself. */
export const MILLRACE = 'millrace';

/** For reading: the catalog itself, or a transaction. */
export type Db = Kysely<Tables>;

/** `search` indexes each asset's newest version, and `liveSearch` its approved snapshot. */
export type SearchIndex = 'search' | 'liveSearch';

/** A match has at least one token from each group. `a*` stands for any token that starts with `a`. */
export type TokenGroups = string[][];

/** The few operations that differ between database engines. */
export interface Engine {
  name: 'sqlite' | 'postgres';
  db: Db;
  /**
   * Takes a named lock until the transaction ends. Other transactions that ask for the same name
   * wait, unless both use `shared` mode.
   */
  lock(tx: Db, name: string, mode?: 'shared'): Promise<void>;
  /**
   * Lets `work` commit without waiting for the disk. A power cut may then lose its writes, unless a later commit has
   * taken them along. It is for bookkeeping that is safe to do again.
   */
  unsynced<Result>(work: (db: Db) => Promise<Result>): Promise<Result>;
  /** With no words, the asset is taken out of the index. */
  indexWords(tx: Db, index: SearchIndex, seq: number, words: string[]): Promise<void>;
  /** A subquery for the assets that match `wanted` and none of `unwanted`, with their `seq` as `hit`. */
  hits(
    index: SearchIndex,
    wanted: TokenGroups,
    unwanted: TokenGroups[],
  ): Expression<{ hit: number }>;
}

/** The tables whose new rows are work for a loop. */
export type WorkTable = 'outbox' | 'journal' | 'publications';

/** A write transaction. */
export interface Tx {
  db: Transaction<Tables>;
  engine: Engine;
  /** Who or what is making the change, for the journal. */
  actor: string;
  /**
   * Set when a person is making the change, which must then be one that they are allowed to make.
   */
  caller?: Caller;
  /** The tables in which it leaves work. */
  workIn: Set<WorkTable>;
}

/**
 * The permanent record of every asset. Temporal drives the work, but does not keep it once it is
 * done.
 */
export class Catalog {
  readonly engine: Engine;
  readonly db: Db;
  readonly #by: Pick<Tx, 'actor' | 'caller'>;
  /** Runs at the start of every transaction. */
  beforeWrite: ((tx: Tx) => Promise<void>) | undefined;
  /** Names each table in which a transaction of this process has just committed work. */
  readonly work = new EventEmitter<Record<WorkTable, []>>();

  constructor(engine: Engine, by: Pick<Tx, 'actor' | 'caller'> = { actor: MILLRACE }) {
    this.#by = by;
    this.engine = engine;
    this.db = engine.db;
  }

  /** Returns the same catalog, with its changes attributed to `who`. */
  as(who: string | Caller): Catalog {
    const by = typeof who === 'string' ? { actor: who } : { actor: who.name, caller: who };
    const { beforeWrite, work } = this;
    return Object.assign(new Catalog(this.engine, by), { beforeWrite, work });
  }

  /**
   * Runs `work` in a transaction, which is durable once this resolves. `work` blocks other writers,
   * so its only I/O must be SQL through `tx`. It runs again if Postgres aborts it to break a
   * deadlock.
   */
  write<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> {
    return this.#writeOn(this.db, work);
  }

  /** The same for bookkeeping that a power cut may lose. */
  writeUnsynced<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> {
    return this.engine.unsynced((db) => this.#writeOn(db, work));
  }

  async #writeOn<Result>(connection: Db, work: (tx: Tx) => Promise<Result>): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      try {
        const workIn = new Set<WorkTable>();
        const result = await connection.transaction().execute(async (db) => {
          const tx = { db, engine: this.engine, workIn, ...this.#by };
          await this.beforeWrite?.(tx);
          return work(tx);
        });
        for (const table of workIn) this.work.emit(table);
        return result;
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
