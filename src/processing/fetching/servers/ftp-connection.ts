import { randomUUID } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { FTPError, type Client, type FileInfo } from 'basic-ftp';
import { parseMLSxDate } from 'basic-ftp/dist/parseListMLSD.js';
import { ProgressTracker } from 'basic-ftp/dist/ProgressTracker.js';
import { downloadTo } from 'basic-ftp/dist/transfer.js';
import { PermanentError } from '../../../platform/errors.ts';
import {
  brokenOff,
  describePath,
  MissingPathError,
  type Connection,
  type RemoteEntry,
  type RemoteFile,
} from './connection.ts';
import { parseListingLine } from './ftp-listing.ts';

/** How many files' times are asked for in one round trip. */
const TIMES_AT_ONCE = 40;

export class FtpConnection implements Connection {
  readonly #subject: string;
  readonly #client: Client;
  readonly #home: string;

  constructor(subject: string, client: Client, home: string) {
    this.#subject = subject;
    this.#client = client;
    this.#home = home;
  }

  /**
   * The listing goes through a file. The library's own would hold all of it in memory, and the
   * server takes no other command until it has been received.
   */
  async *list(folder: string): AsyncGenerator<RemoteEntry> {
    const saved = path.join(tmpdir(), `millrace-listing-${randomUUID()}`);
    try {
      await this.#saveListing(folder, saved);
      const batch: FileInfo[] = [];
      for await (const line of linesOf(saved)) {
        batch.push(...this.#parse(folder, line).filter((it) => it.isFile || it.isDirectory));
        if (batch.length >= TIMES_AT_ONCE) yield* await this.#withTimes(folder, batch.splice(0));
      }
      yield* await this.#withTimes(folder, batch);
    } catch (error) {
      throw this.#failure(folder, error);
    } finally {
      await rm(saved, { force: true });
    }
  }

  async stat(file: string): Promise<RemoteFile> {
    try {
      const bytes = await this.#client.size(this.#absolute(file));
      const [modifiedMs = 0] = await this.#timesOf([file]);
      return { bytes, modifiedMs };
    } catch (error) {
      throw this.#failure(file, error);
    }
  }

  async *read(file: string, start: number): AsyncGenerator<Uint8Array> {
    const received = new PassThrough({ highWaterMark: 256 * 1024 });
    const transfer = this.#client.downloadTo(received, this.#absolute(file), start);
    let isOver = false;
    const ended = transfer.finally(() => (isOver = true));
    ended.catch(() => {});
    try {
      yield* received;
      await ended;
    } catch (error) {
      throw this.#failure(file, error);
    } finally {
      // Servers differ in how they answer an abort, so the next reply could not be trusted.
      if (!isOver) this.close();
    }
  }

  isOpen(): boolean {
    return !this.#client.closed;
  }

  close(): void {
    this.#client.close();
  }

  /** A relative path would also be a danger: `MDTM 20300101120000 a.jpg` sets the time of `a.jpg`. */
  #absolute(remote: string): string {
    return path.posix.resolve('/', this.#home, remote);
  }

  async #saveListing(folder: string, file: string): Promise<void> {
    const { ftp, availableListCommands } = this.#client;
    // Given as an argument, a folder's name is taken as a pattern, and a missing one as empty.
    await this.#client.cd(this.#absolute(folder));
    await this.#client.prepareTransfer(ftp);
    const destination = createWriteStream(file, { flags: 'wx', mode: 0o600 });
    destination.on('error', (error) => ftp.closeWithError(error));
    const { message } = await downloadTo(destination, {
      ftp,
      tracker: new ProgressTracker(),
      command: availableListCommands.includes('MLSD') ? 'MLSD' : 'LIST',
      remotePath: '',
      type: 'list',
    }).finally(() => destination.destroy());
    // vsftpd reports success for a folder that it could not open, and Pure-FTPd for a part of one.
    if (!/failed to open|truncated/i.test(message)) return;
    throw new PermanentError(
      `${describePath(this.#subject, folder)} cannot be listed in full (${message}). ` +
        "Ask the server's owner to allow it.",
    );
  }

  #parse(folder: string, line: string): FileInfo[] {
    try {
      return parseListingLine(line);
    } catch {
      throw new PermanentError(
        `${describePath(this.#subject, folder)} is listed in an unknown form ` +
          `(${JSON.stringify(line.slice(0, 100))}). Ask for MLSD to be turned on, or use SFTP.`,
      );
    }
  }

  /** `LIST` gives a time to the minute, and after half a year to the day, so it cannot show a change. */
  async #withTimes(folder: string, entries: FileInfo[]): Promise<RemoteEntry[]> {
    const untimed = entries.filter((it) => it.isFile && !it.modifiedAt && !/\0/.test(it.name));
    const times = await this.#timesOf(untimed.map(({ name }) => `${folder}/${name}`));
    return entries.map((entry) => ({
      name: entry.name,
      isFolder: entry.isDirectory,
      bytes: entry.size,
      modifiedMs: entry.modifiedAt?.getTime() ?? times[untimed.indexOf(entry)] ?? 0,
    }));
  }

  /** Sends all the commands before it reads a reply. */
  async #timesOf(files: string[]): Promise<number[]> {
    const { ftp } = this.#client;
    const [first, ...others] = files.map((file) => `MDTM ${this.#absolute(file)}`);
    const times: number[] = [];
    if (first === undefined) return times;
    ftp.socket.cork();
    const answered = ftp.handle(first, (reply, task) => {
      const isFatal = reply instanceof FTPError ? reply.code < 500 : reply instanceof Error;
      if (isFatal) return task.reject(reply as Error);
      times.push(reply instanceof Error ? 0 : parseMLSxDate(reply.message.slice(4)).getTime() || 0);
      if (times.length === files.length) task.resolve(reply);
    });
    for (const command of others) ftp.send(command);
    ftp.socket.uncork();
    await answered;
    return times;
  }

  #failure(remote: string, error: unknown): Error {
    if (error instanceof PermanentError) return error;
    const name = describePath(this.#subject, remote);
    if (error instanceof FTPError && error.code === 550)
      return new MissingPathError(`${name} does not exist, or may not be read. Check the path.`);
    this.close();
    return error instanceof FTPError && error.code >= 500
      ? new Error(`${name} cannot be read (${error.message}). Check that server.`)
      : brokenOff(this.#subject, error);
  }
}

async function* linesOf(file: string): AsyncGenerator<string> {
  const input = createReadStream(file);
  try {
    yield* createInterface({ input, crlfDelay: Infinity });
  } finally {
    input.destroy();
  }
}
