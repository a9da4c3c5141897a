import { hash } from 'node:crypto';
import { mkdir, readFile, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { LRUCache } from 'lru-cache';
import { glob } from 'tinyglobby';
import { messageOf } from '../../platform/errors.ts';
import type { Settings } from '../../platform/settings.ts';
import type { Services } from '../services.ts';

const MOST_IN_MEMORY = 128 * 2 ** 20;
/** What a file system sets aside for a file, however small. */
const BLOCK = 4096;
const CHECKSUM_BYTES = 20;
const PURGES_A_PAGE = 200;

function cacheFolderOf({ MILLRACE_DATA }: Settings): string {
  return path.join(MILLRACE_DATA, 'delivery-cache');
}

/**
 * Resized pictures, on disk so that they outlast a restart, and the most recent also in memory. A key is an
 * asset's id, a slash and a hash. A file begins with its checksum, so one that was cut short is a miss.
 */
export class PictureCache {
  readonly #folder: string;
  readonly #log: Services['log'];
  readonly #memory: LRUCache<string, Buffer>;
  /** The size of each file. */
  readonly #disk: LRUCache<string, number>;
  /** Files are written and removed one after another, and no request waits for that. */
  #upkeep: Promise<void> = Promise.resolve();
  #lastFault: string | undefined;
  #knowsEveryFile = false;

  constructor({ settings, log }: Pick<Services, 'settings' | 'log'>, maxBytes: number) {
    this.#folder = cacheFolderOf(settings);
    this.#log = log;
    this.#memory = new LRUCache({
      maxSize: Math.ceil(Math.min(maxBytes, MOST_IN_MEMORY)),
      sizeCalculation: ({ length }) => length + 500,
    });
    this.#disk = new LRUCache({
      maxSize: Math.ceil(maxBytes),
      sizeCalculation: (bytes) => Math.ceil((bytes + 1) / BLOCK) * BLOCK,
      noDisposeOnSet: true,
      dispose: (_, key) => this.#later(() => this.#remove(key)),
    });
    this.#later(() => this.#takeStock());
  }

  inMemory(key: string): Buffer | undefined {
    const data = this.#memory.get(key);
    // Reading the entry keeps a picture that is in demand from leaving the disk.
    if (data) this.#disk.get(key);
    return data;
  }

  async get(key: string): Promise<Buffer | undefined> {
    if (this.#knowsEveryFile && !this.#disk.has(key)) return this.inMemory(key);
    const file = await readFile(path.join(this.#folder, key)).catch(() => undefined);
    const data = file?.subarray(CHECKSUM_BYTES);
    if (!data || !file?.subarray(0, CHECKSUM_BYTES).equals(checksumOf(data)))
      return this.inMemory(key);
    this.#memory.set(key, data);
    this.#disk.get(key);
    return data;
  }

  set(key: string, data: Buffer): void {
    this.#memory.set(key, data);
    this.#later(async () => {
      const file = path.join(this.#folder, key);
      if (!this.#disk.set(key, CHECKSUM_BYTES + data.length).has(key)) return;
      await mkdir(path.dirname(file), { recursive: true });
      await writeFile(file, Buffer.concat([checksumOf(data), data]));
    });
  }

  async close(): Promise<void> {
    for (let last; last !== this.#upkeep;) await (last = this.#upkeep);
  }

  /** A full or read-only disk leaves the cache in memory, and fails no request. */
  #later(work: () => Promise<void>): void {
    this.#upkeep = this.#upkeep.then(work).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== this.#lastFault)
        this.#log.warn(`Resized pictures cannot be kept on disk: ${messageOf(error)}`);
      this.#lastFault = error.code;
    });
  }

  async #takeStock(): Promise<void> {
    const files = [];
    for (const key of await glob('*/*', { cwd: this.#folder })) {
      const found = await stat(path.join(this.#folder, key)).catch(() => undefined);
      if (found) files.push({ key, bytes: found.size, usedAt: found.atimeMs });
    }
    for (const { key, bytes } of files.sort((one, other) => one.usedAt - other.usedAt))
      if (!this.#disk.set(key, bytes).has(key)) await this.#remove(key);
    this.#knowsEveryFile = true;
  }

  async #remove(key: string): Promise<void> {
    if (this.#disk.has(key)) return;
    const file = path.join(this.#folder, key);
    await rm(file, { force: true });
    await rmdir(path.dirname(file)).catch(() => {});
  }
}

function checksumOf(data: Buffer): Buffer {
  return hash('sha1', data, 'buffer');
}

/** Gives a task that removes this server's pictures of the assets that have been purged since it last ran. */
export function forgettingPurged({ catalog, settings }: Services): () => Promise<'more' | void> {
  let after = 0;
  return async () => {
    const purges = await catalog.db
      .selectFrom('journal')
      .select(['subject', 'position'])
      .where('type', '=', 'purged')
      .where('position', '>', after)
      .orderBy('position')
      .limit(PURGES_A_PAGE)
      .execute();
    for (const { subject, position } of purges) {
      await rm(path.join(cacheFolderOf(settings), subject), { recursive: true, force: true });
      after = position ?? after;
    }
    return purges.length === PURGES_A_PAGE ? 'more' : undefined;
  };
}
