import { createWriteStream } from 'node:fs';
import {
  access,
  constants,
  mkdir,
  open,
  readdir,
  rename,
  rm,
  stat,
  statfs,
} from 'node:fs/promises';
import path from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { codeOf, UnreachableError } from '../../platform/errors.ts';
import { MissingBlobError, type BlobStore, type ByteRange } from './blob-store.ts';

/** An upload arrives in small pieces. Up to this much gathers while one write is under way, and goes in the next. */
const GATHERED_BYTES = 2 ** 20;

export class DiskStore implements BlobStore {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  async write(key: string, source: AsyncIterable<Uint8Array>): Promise<void> {
    const file = this.#fileOf(key);
    const folder = path.dirname(file);
    try {
      if (await mkdir(folder, { recursive: true })) await syncFolder(this.#folder);
      const options = { flags: 'wx', flush: true, highWaterMark: GATHERED_BYTES };
      await pipeline(source, createWriteStream(partial(file), options));
      await rename(partial(file), file);
      await syncFolder(folder);
    } catch (error) {
      // If this fails too, the key is still reserved, so the sweep will remove the file.
      await rm(partial(file), { force: true }).catch(() => {});
      throw this.#explained(error);
    }
  }

  async read(key: string, range?: ByteRange): Promise<Readable> {
    return this.withFile(key, async (file) => (await open(file)).createReadStream(range));
  }

  async withFile<Result>(key: string, use: (file: string) => Promise<Result>): Promise<Result> {
    if ((await this.sizeOf(key)) === undefined) throw new MissingBlobError(key);
    return use(this.#fileOf(key)).catch((error: unknown) => {
      throw this.#explained(error);
    });
  }

  async remove(key: string): Promise<void> {
    const file = this.#fileOf(key);
    await rm(partial(file), { force: true });
    await rm(file, { force: true });
  }

  async sizeOf(key: string): Promise<number | undefined> {
    try {
      return (await stat(this.#fileOf(key))).size;
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw this.#explained(error);
    }
  }

  async *keys(): AsyncGenerator<string> {
    await mkdir(this.#folder, { recursive: true });
    for (const shard of await readdir(this.#folder, { withFileTypes: true })) {
      if (!shard.isDirectory()) continue;
      const names = await readdir(path.join(this.#folder, shard.name));
      yield* names.filter((name) => !name.endsWith(partial('')));
    }
  }

  async ping(): Promise<void> {
    await mkdir(this.#folder, { recursive: true });
    await access(this.#folder, constants.W_OK);
    if ((await statfs(this.#folder)).bavail === 0) throw new Error('The disk is full.');
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  /**
   * Reports a problem with this folder as an outage, because the asset, its source and its target
   * are not at fault.
   */
  #explained(cause: unknown): unknown {
    if (codeOf(cause) === 'ENOSPC' || codeOf(cause) === 'EDQUOT')
      return new UnreachableError('The disk that holds the blobs is full.', { cause });
    if (!(cause as NodeJS.ErrnoException).path?.startsWith(this.#folder)) return cause;
    return new UnreachableError(
      `The folder that holds the blobs cannot be used (${codeOf(cause)}).`,
      { cause },
    );
  }

  /** Keys are random, so their first two characters spread the files over 256 folders. */
  #fileOf(key: string): string {
    return path.join(this.#folder, key.slice(0, 2), key);
  }
}

function partial(file: string): string {
  return `${file}.partial`;
}

/** A new name survives a power cut only once its folder is synced. Windows has no such call. */
export async function syncFolder(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}
