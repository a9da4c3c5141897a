import { constants } from 'node:fs';
import type { Socket } from 'node:net';
import ssh2, { type Client, type FileEntryWithStats, type SFTPWrapper, type Stats } from 'ssh2';
import { PermanentError } from '../../../platform/errors.ts';
import type { FetchConfig } from '../downloader.ts';
import {
  brokenOff,
  describePath,
  MissingPathError,
  type Connection,
  type RemoteEntry,
  type RemoteFile,
} from './connection.ts';

const { STATUS_CODE } = ssh2.utils.sftp;

/** Every server accepts a read of this size. Many are kept under way, to hide the round trips. */
const READ_BYTES = 32 * 1024;
const READS_UNDER_WAY = 64;

/** A failure is a value here, so that a request which is never awaited does no harm. */
type Reply<Value> = { error?: (Error & { code?: unknown }) | null; value: Value };

function request<Value>(
  send: (done: (error: Error | null | undefined, value: Value) => void) => void,
): Promise<Reply<Value>> {
  return new Promise((resolve) => send((error, value) => resolve({ error, value })));
}

export class SftpConnection implements Connection {
  readonly #subject: string;
  readonly #client: Client;
  readonly #socket: Socket;
  readonly #sftp: SFTPWrapper;
  readonly #config: FetchConfig;

  constructor(
    subject: string,
    client: Client,
    socket: Socket,
    sftp: SFTPWrapper,
    config: FetchConfig,
  ) {
    this.#subject = subject;
    this.#client = client;
    this.#socket = socket;
    this.#sftp = sftp;
    this.#config = config;
    sftp.on('error', () => this.close()).on('end', () => this.close());
  }

  async *list(folder: string): AsyncGenerator<RemoteEntry> {
    const handle = await this.#answer(
      folder,
      request<Buffer>((done) => this.#sftp.opendir(folder, done)),
    );
    try {
      for (;;) {
        const page = request<FileEntryWithStats[]>((done) => this.#sftp.readdir(handle, done));
        const entries = await this.#answer<FileEntryWithStats[] | null>(folder, page, null);
        if (!entries) return;
        for (const entry of entries) {
          const { filename: name, attrs } = entry;
          const kind = kindOf(entry);
          if (kind) yield { name, isFolder: kind === 'folder', ...factsOf(attrs) };
        }
      }
    } finally {
      this.#release(handle);
    }
  }

  async stat(file: string): Promise<RemoteFile> {
    const stats = await this.#answer(
      file,
      request<Stats>((done) => this.#sftp.stat(file, done)),
    );
    if (!stats.isDirectory()) return factsOf(stats);
    throw new PermanentError(
      `${describePath(this.#subject, file)} is a folder. End a folder's URL with a slash.`,
    );
  }

  async *read(file: string, start: number, end: number): AsyncGenerator<Uint8Array> {
    const handle = await this.#answer(
      file,
      request<Buffer>((done) => this.#sftp.open(file, 'r', done)),
    );
    try {
      let underWay: { buffer: Buffer; reply: Promise<Reply<number>> }[] = [];
      for (let [given, asked] = [start, start]; given < end;) {
        while (asked < end && underWay.length < READS_UNDER_WAY) {
          const buffer = Buffer.allocUnsafe(Math.min(READ_BYTES, end - asked));
          const reply = request<number>((done) =>
            this.#sftp.read(handle, buffer, 0, buffer.length, asked, done),
          );
          underWay.push({ buffer, reply });
          asked += buffer.length;
        }
        const { buffer, reply } = underWay.shift() as (typeof underWay)[number];
        const length = await this.#answer(file, reply, 0);
        if (length === 0) return;
        yield buffer.subarray(0, length);
        given += length;
        // A server may send less than it was asked for, which leaves a gap before the later reads.
        if (length < buffer.length) [underWay, asked] = [[], given];
      }
    } finally {
      this.#release(handle);
    }
  }

  isOpen(): boolean {
    return this.#socket.writable;
  }

  close(): void {
    this.#client.end();
    this.#socket.destroy();
  }

  #release(handle: Buffer): void {
    if (this.isOpen()) this.#sftp.close(handle, () => {});
  }

  /** `atEnd` is the result if the server says that there is no more. */
  async #answer<Value>(path: string, reply: Promise<Reply<Value>>, atEnd?: Value): Promise<Value> {
    let isLate = false;
    const late = setTimeout(() => {
      isLate = true;
      this.close();
    }, this.#config.readTimeout);
    const { error, value } = await reply.finally(() => clearTimeout(late));
    if (!error) return value;
    if (error.code === STATUS_CODE.EOF && atEnd !== undefined) return atEnd;
    if (error.code === STATUS_CODE.NO_SUCH_FILE)
      throw new MissingPathError(
        `${describePath(this.#subject, path)} does not exist. Check the path.`,
      );
    if (error.code === STATUS_CODE.PERMISSION_DENIED)
      throw new PermanentError(
        `${describePath(this.#subject, path)} cannot be read. Ask for the right to read it.`,
      );
    if (typeof error.code === 'number')
      throw new Error(
        `${describePath(this.#subject, path)} cannot be read (${error.message}). Check that server.`,
      );
    this.close();
    throw brokenOff(this.#subject, isLate ? 'it sent nothing for fetch.readTimeout' : error);
  }
}

/** A server need not put the type in the mode. Then only its line in the form of `ls -l` shows it. */
function kindOf({ attrs, longname }: FileEntryWithStats): 'file' | 'folder' | undefined {
  if (attrs.isDirectory()) return 'folder';
  if (attrs.isFile()) return 'file';
  if (attrs.mode & constants.S_IFMT || /^[lbcps][r-][w-]/.test(longname)) return undefined;
  return /^d[r-][w-]/.test(longname) ? 'folder' : 'file';
}

function factsOf({ size, mtime = 0 }: Stats): RemoteFile {
  return { bytes: size, modifiedMs: mtime * 1000 };
}
