import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf } from '../../../platform/errors.ts';
import type { Db } from '../../../storage/catalog/catalog.ts';
import type { Tables } from '../../../storage/catalog/tables.ts';
import type { Verdict } from './classify.ts';
import type { FileIdentifier } from './identify-files.ts';
import { withoutAttachment, type Merged } from './merge.ts';
import type { Assignment } from './plan.ts';

type Undone = Tables['undoneRecords'];

export const WAS_UNDONE = 'an import of the same was undone (`--reapply` takes it all the same)';
const PASSED_OVER: Verdict = { count: 'unchanged', because: WAS_UNDONE };

/** Recognises the changes of imports that were undone, so that a feed that still has them does not make them again. */
export class UndoneChanges {
  readonly #db: Db;
  readonly #feed: string;
  readonly #identifier: FileIdentifier;
  readonly #withinLimit: LimitFunction;
  readonly #files = new WeakMap<Merged, Promise<Verdict | undefined>>();

  /** Most feeds have none, and then there is nothing to look up. */
  static async of(
    db: Db,
    job: Assignment,
    identifier: FileIdentifier,
  ): Promise<UndoneChanges | undefined> {
    const some = db.selectFrom('undoneRecords').select('space').where('space', '=', job.row.feed);
    return (await some.limit(1).executeTakeFirst()) && new UndoneChanges(db, job, identifier);
  }

  private constructor(db: Db, { row, feed }: Assignment, identifier: FileIdentifier) {
    this.#db = db;
    this.#feed = row.feed;
    this.#identifier = identifier;
    this.#withinLimit = pLimit(feed.downloadsPerHost);
  }

  /** Bad metadata is known whatever file comes with it. */
  async verdictOnMetadata(assetKey: string, { hashes }: Merged): Promise<Verdict | undefined> {
    const found = await this.#find('metadata', assetKey, hashes.metadataHash);
    return found.length > 0 ? PASSED_OVER : undefined;
  }

  /** A bad file is known with the metadata that it came with. This may be asked ahead, since it can take a download. */
  verdictOnFile(recordKey: string, file: Merged): Promise<Verdict | undefined> {
    const verdict =
      this.#files.get(file) ??
      this.#judgeFile(recordKey, file).catch((error: unknown): Verdict => {
        const reason = `only its file shows whether it is the one that was undone: ${messageOf(error)}`;
        return { count: 'rejected', reason };
      });
    this.#files.set(file, verdict);
    return verdict;
  }

  async #judgeFile(recordKey: string, file: Merged): Promise<Verdict | undefined> {
    const { hashes, url = '', hasHash, sidecarUrl } = file;
    const undone = await this.#find('file', recordKey, hashes.metadataHash);
    // A hash says which file it is, whatever its attachment's id.
    const signOf = (it: Pick<Undone, 'contentRevision'>): unknown =>
      hasHash ? withoutAttachment(it) : it.contentRevision;
    if (undone.some((it) => signOf(it) === signOf(hashes))) return PASSED_OVER;
    const digests = undone.flatMap(({ sha256 }) => sha256 ?? []);
    // Only URLs on the web have tokens. A new hash says that the file is another, and a sidecar may be what was corrected.
    if (digests.length === 0 || !/^https?:/.test(url) || hasHash || sidecarUrl) return undefined;
    const digest = await this.#withinLimit(() => this.#identifier.digestOf(file));
    return digests.includes(digest) ? PASSED_OVER : undefined;
  }

  async hasRetirement(key: string, causeHash: number | null): Promise<boolean> {
    return (await this.#find('retirement', key, causeHash)).length > 0;
  }

  #find(change: Undone['change'], key: string, hash: number | null): Promise<Undone[]> {
    return this.#db
      .selectFrom('undoneRecords')
      .selectAll()
      .where('space', '=', this.#feed)
      .where('externalId', '=', key)
      .where('change', '=', change)
      .where('hash', '=', hash)
      .execute();
  }
}
