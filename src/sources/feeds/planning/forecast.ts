import { createReadStream } from 'node:fs';
import { access, constants, stat } from 'node:fs/promises';
import bytes from 'bytes';
import { digestOf } from '../../../platform/digest.ts';
import { whyUnreadable } from '../../../platform/errors.ts';
import { describeLocation } from '../../../processing/fetching/locations.ts';
import type { Db } from '../../../storage/catalog/catalog.ts';
import type { Asset, Version } from '../../../storage/catalog/tables.ts';
import type { Upsert } from '../changes.ts';
import type { KnownRecord } from './known.ts';
import type { FileState } from './replaced-files.ts';

/** Beyond this, reading files that may only have been touched would hold up the plan for too long. */
const MOST_BYTES_COMPARED = 5 * 2 ** 30;

export type Outcome =
  | { count: Upsert['kind'] }
  /** Only the download shows whether the bytes differ. If they do not, it counts as updated. */
  | { count: 'replaced'; isUncertain: true }
  | { count: 'failed'; reason: string };

type Stored = Pick<Version, 'sha256' | 'bytes'> & Pick<Asset, 'incoming'>;

/** Works out how a change will be counted once its file has been fetched, without downloading it. */
export class Forecast {
  readonly #db: Db;
  readonly #feed: string;
  readonly #maxBytes: number;
  #bytesCompared = 0;

  constructor(db: Db, feed: string, maxBytes: number) {
    this.#db = db;
    this.#feed = feed;
    this.#maxBytes = maxBytes;
  }

  /** `listed` is what the listing of a bucket has shown of the file, if there was one. */
  async of(change: Upsert, known?: KnownRecord, listed?: FileState): Promise<Outcome> {
    const { kind, key, url } = change;
    if (kind === 'updated' && !(await this.#lacksFile(known))) return { count: kind };
    const size = url.startsWith('file:') ? await sizeOnDisk(url) : sizeInListing(listed);
    const fault = typeof size === 'number' ? this.#faultOfSize(size) : size?.fault;
    if (fault) return { count: 'failed', reason: `${describeLocation(url)} ${fault}.` };
    if (kind !== 'replaced') return { count: kind };
    if (typeof size !== 'number') return { count: kind, isUncertain: true };

    const stored = await this.#stored(key);
    if (stored?.bytes !== size) return { count: kind };
    const sha256 = await this.#digestOf(url, size);
    if (sha256 === undefined) return { count: kind, isUncertain: true };
    return { count: sha256 === stored.sha256 ? 'updated' : kind };
  }

  /** An asset can be retired before its file has come. Restoring it then fetches the file. */
  async #lacksFile(known: KnownRecord | undefined): Promise<boolean> {
    const stored = known?.state === 'retired' ? await this.#stored(known.key) : undefined;
    return stored !== undefined && (stored.sha256 === null || stored.incoming !== null);
  }

  #faultOfSize(size: number): string | undefined {
    if (size > this.#maxBytes)
      return `is over the limit of ${bytes(this.#maxBytes)} (limits.fileSize)`;
    return size === 0 ? 'is empty' : undefined;
  }

  async #digestOf(url: string, size: number): Promise<string | undefined> {
    if (!url.startsWith('file:') || this.#bytesCompared + size > MOST_BYTES_COMPARED)
      return undefined;
    this.#bytesCompared += size;
    return digestOf('sha256', createReadStream(new URL(url))).catch(() => undefined);
  }

  #stored(key: string): Promise<Stored | undefined> {
    return this.#db
      .selectFrom('assets')
      .innerJoin('versions', (join) =>
        join
          .onRef('versions.assetId', '=', 'assets.id')
          .onRef('versions.arrival', '=', 'assets.arrival'),
      )
      .select(['versions.sha256', 'versions.bytes', 'assets.incoming'])
      .where('space', '=', this.#feed)
      .where('externalId', '=', key)
      .executeTakeFirst();
  }
}

type Size = number | { fault: string };

async function sizeOnDisk(url: string): Promise<Size> {
  try {
    await access(new URL(url), constants.R_OK);
    const stats = await stat(new URL(url));
    return stats.isDirectory() ? { fault: 'is a folder' } : stats.size;
  } catch (error) {
    return { fault: whyUnreadable(error) };
  }
}

function sizeInListing(listed: FileState | undefined): Size | undefined {
  return listed?.mark === null ? { fault: 'does not exist, or is empty' } : listed?.bytes;
}
