import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnreachableError } from '../../../platform/errors.ts';
import { addressPolicy } from '../address-policy.ts';
import type { Credentials } from '../credentials.ts';
import { tooLarge, tooSlow } from '../download-limits.ts';
import type { FetchConfig } from '../downloader.ts';
import { guardedSocket } from '../guarded-connector.ts';
import { networkError } from '../http-failures.ts';
import { endpointOf, pathOn } from './addresses.ts';
import { ConnectionPool } from './connection-pool.ts';
import {
  brokenOff,
  describePath,
  type Connection,
  type Endpoint,
  type RemoteEntry,
  type RemoteFile,
} from './connection.ts';

/** The delays before each try to resume. They start again whenever more bytes have come. */
const RESUME_DELAYS_MS = [1000, 2000, 4000, 8000, 15_000, 30_000];

export interface ReadOptions {
  maxBytes: number;
  signal?: AbortSignal;
  credentials?: Credentials;
  /** A file on a server that was written to more recently than this is still being uploaded. */
  stableMs?: number;
}

interface Range {
  start: number;
  /** Exclusive. */
  end: number;
}

export class StillArrivingError extends UnreachableError {
  constructor(name: string) {
    super(`${name} is still being uploaded. It is read once it has stopped changing.`);
  }
}

/** A time in the future says that the server's clock is wrong, and nothing about the file. */
export function isWrittenWithin(ms: number, modifiedMs: number): boolean {
  const age = Date.now() - modifiedMs;
  return age >= 0 && age < ms;
}

/** Lists and reads what is on SFTP, FTPS and FTP servers. */
export class FileServers {
  readonly #config: FetchConfig;
  readonly #pools = new Map<string, ConnectionPool>();

  constructor(config: FetchConfig) {
    this.#config = config;
  }

  /** One level of a folder. Throws rather than leave anything out. */
  list(folder: string, credentials: Credentials): AsyncGenerator<RemoteEntry> {
    return this.#poolFor(endpointOf(folder, credentials)).use((it) => it.list(pathOn(folder)));
  }

  async stat(location: string, credentials: Credentials | undefined): Promise<RemoteFile> {
    async function* look(connection: Connection): AsyncGenerator<RemoteFile> {
      yield connection.stat(pathOn(location));
    }
    const seen: RemoteFile[] = [];
    for await (const file of this.#poolFor(endpointOf(location, credentials)).use(look))
      seen.push(file);
    return seen[0] as RemoteFile;
  }

  /** Passes a file's bytes to `consume`, and lets go of the connection however that ends. */
  async download<Result>(
    location: string,
    options: ReadOptions,
    consume: (body: AsyncIterable<Uint8Array>) => Promise<Result>,
  ): Promise<Result> {
    const ending = new AbortController();
    const signal = AbortSignal.any([ending.signal, ...(options.signal ? [options.signal] : [])]);
    const body = this.read(location, { ...options, signal });
    try {
      return await consume(body);
    } finally {
      ending.abort();
      await body.return(undefined);
    }
  }

  /** Resumes after a broken connection. Throws if the file changes before its last byte has come. */
  async *read(location: string, options: ReadOptions, range?: Range): AsyncGenerator<Uint8Array> {
    const { maxBytes, signal, credentials, stableMs = 0 } = options;
    const config = this.#config;
    const [endpoint, path] = [endpointOf(location, credentials), pathOn(location)];
    const name = describePath(endpoint.subject, path);
    const deadline = Date.now() + config.overallTimeout;
    let first: RemoteFile | undefined;
    let [position, failures] = [range?.start ?? 0, 0];

    async function look(connection: Connection): Promise<RemoteFile> {
      const now = await connection.stat(path);
      if (!first && isWrittenWithin(stableMs, now.modifiedMs)) throw new StillArrivingError(name);
      first ??= now;
      if (now.bytes !== first.bytes || now.modifiedMs !== first.modifiedMs)
        throw new StillArrivingError(name);
      if (now.bytes > maxBytes) throw tooLarge(name, maxBytes);
      return now;
    }

    async function* rest(connection: Connection): AsyncGenerator<Uint8Array> {
      const { bytes } = await look(connection);
      const end = Math.min(range?.end ?? bytes, bytes);
      if (position >= end) return;
      for await (const chunk of connection.read(path, position, end)) {
        if (Date.now() > deadline) throw tooSlow(name, config);
        const wanted = chunk.subarray(0, end - position);
        if (wanted.length === 0) throw new StillArrivingError(name);
        [position, failures] = [position + wanted.length, 0];
        yield wanted;
        if (position === end && end < bytes) return;
      }
      await look(connection);
      if (position < end) throw brokenOff(name, 'the file arrived cut short');
    }

    for (;;) {
      try {
        yield* this.#poolFor(endpoint).use(rest, signal);
        return;
      } catch (error) {
        const isBroken =
          error instanceof UnreachableError && !(error instanceof StillArrivingError);
        const delay = RESUME_DELAYS_MS[failures++];
        // With nothing received there is nothing to lose, and the step's own retry is the cheaper wait.
        if (!isBroken || delay === undefined || position === (range?.start ?? 0)) throw error;
        // A server that gives no times could have put another file of that size in its place.
        if (first?.modifiedMs === 0) throw error;
        await sleep(delay, undefined, { signal }).catch(() => signal?.throwIfAborted());
      }
    }
  }

  close(): void {
    for (const pool of this.#pools.values()) pool.close();
  }

  #poolFor(endpoint: Endpoint): ConnectionPool {
    const key = JSON.stringify(endpoint);
    const pool = this.#pools.get(key) ?? new ConnectionPool(this.#connectorFor(endpoint));
    this.#pools.set(key, pool);
    return pool;
  }

  /** The libraries are loaded at the first use, since most installations never need them. */
  #connectorFor(endpoint: Endpoint): () => Promise<Connection> {
    const { allowHosts, connectTimeout } = this.#config;
    const dial = (): Promise<Socket> =>
      guardedSocket(addressPolicy(allowHosts), endpoint, connectTimeout).catch((error: unknown) => {
        throw networkError(endpoint.subject, error);
      });
    let connect: (() => Promise<Connection>) | undefined;
    return async () => {
      const connector =
        endpoint.protocol === 'sftp'
          ? (await import('./sftp-login.ts')).sftpConnector
          : (await import('./ftp-login.ts')).ftpConnector;
      return (connect ??= connector(endpoint, dial, this.#config))();
    };
  }
}
