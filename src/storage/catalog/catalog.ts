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
  /** With no words, the asset is taken out of the index. */
  indexWords(tx: Db, index: SearchIndex, seq: number, words: string[]): Promise<void>;
  /** A subquery for the assets that match `wanted` and none of `unwanted`, with their `seq` as `hit`. */
  hits(
    index: SearchIndex,
    wanted: TokenGroups,
    unwanted: TokenGroups[],
  ): Expression<{ hit: number }>;
}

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

  constructor(engine: Engine, by: Pick<Tx, 'actor' | 'caller'> = { actor: MILLRACE }) {
    this.#by = by;
    this.engine = engine;
    this.db = engine.db;
  }

  /** Returns the same catalog, with its changes attributed to `who`. */
  as(who: string | Caller): Catalog {
    const by = typeof who === 'string' ? { actor: who } : { actor: who.name, caller: who };
    return Object.assign(new Catalog(this.engine, by), { beforeWrite: this.beforeWrite });
  }

  /**
   * Runs `work` in a transaction, which is durable once this resolves. `work` blocks other writers,
   * so its only I/O must be SQL through `tx`. It runs again if Postgres aborts it to break a
   * deadlock.
   */
  async write<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.db.transaction().execute(async (db) => {
          const tx = { db, engine: this.engine, ...this.#by };
          await this.beforeWrite?.(tx);
          return work(tx);
        });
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
