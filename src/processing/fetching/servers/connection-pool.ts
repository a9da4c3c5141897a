import { EventEmitter, once } from 'node:events';
import { PermanentError } from '../../../platform/errors.ts';
import type { Connection } from './connection.ts';

const MOST_CONNECTIONS = 3;
const IDLE_MS = 30_000;

/** How long a failure to connect is given to everyone who asks, without another try. */
const REFUSAL_STANDS_MS = 60_000;
const OUTAGE_STANDS_MS = 500;

/**
 * The connections of one login on one server. Such servers ban an address that opens many, or that
 * repeats a wrong password, so they are few, reused, and opened one at a time.
 */
export class ConnectionPool {
  readonly #connect: () => Promise<Connection>;
  readonly #busy = new Set<Connection>();
  readonly #idle = new Map<Connection, NodeJS.Timeout>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #most = MOST_CONNECTIONS;
  #isConnecting = false;
  #isClosed = false;
  #failure: { error: unknown; until: number } | undefined;

  constructor(connect: () => Promise<Connection>) {
    this.#connect = connect;
  }

  /** Holds a connection until `work` ends or is left. The signal breaks the connection off. */
  async *use<Item>(
    work: (connection: Connection) => AsyncIterable<Item>,
    signal?: AbortSignal,
  ): AsyncGenerator<Item> {
    const connection = await this.#take(signal);
    const close = (): void => connection.close();
    signal?.addEventListener('abort', close);
    try {
      signal?.throwIfAborted();
      yield* work(connection);
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    } finally {
      signal?.removeEventListener('abort', close);
      this.#giveBack(connection);
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const connection of [...this.#busy, ...this.#idle.keys()]) this.#drop(connection);
    this.#changes.emit('change');
  }

  async #take(signal: AbortSignal | undefined): Promise<Connection> {
    for (;;) {
      signal?.throwIfAborted();
      if (this.#isClosed) throw new Error('The connections have been closed.');
      const idle = [...this.#idle.keys()].at(-1);
      if (idle?.isOpen()) {
        this.#unpark(idle);
        this.#busy.add(idle);
        return idle;
      }
      if (idle) this.#drop(idle);
      else if (this.#isConnecting || this.#busy.size >= this.#most)
        await once(this.#changes, 'change', { signal }).catch(() => {});
      else {
        const added = await this.#add();
        if (added) return added;
      }
    }
  }

  async #add(): Promise<Connection | undefined> {
    if (this.#failure && Date.now() < this.#failure.until) throw this.#failure.error;
    if (this.#busy.size === 0) this.#most = MOST_CONNECTIONS;
    this.#isConnecting = true;
    try {
      const connection = await this.#connect();
      this.#busy.add(connection);
      return connection;
    } catch (error) {
      // A server that refuses one more connection may still serve those that it has.
      const open = [...this.#busy, ...this.#idle.keys()].filter((it) => it.isOpen()).length;
      if (open > 0) {
        this.#most = open;
        return undefined;
      }
      const stands = error instanceof PermanentError ? REFUSAL_STANDS_MS : OUTAGE_STANDS_MS;
      this.#failure = { error, until: Date.now() + stands };
      throw error;
    } finally {
      this.#isConnecting = false;
      this.#changes.emit('change');
    }
  }

  #giveBack(connection: Connection): void {
    this.#busy.delete(connection);
    if (this.#isClosed) connection.close();
    else this.#idle.set(connection, setTimeout(() => this.#drop(connection), IDLE_MS).unref());
    this.#changes.emit('change');
  }

  #unpark(connection: Connection): void {
    clearTimeout(this.#idle.get(connection));
    this.#idle.delete(connection);
  }

  #drop(connection: Connection): void {
    this.#unpark(connection);
    connection.close();
  }
}
