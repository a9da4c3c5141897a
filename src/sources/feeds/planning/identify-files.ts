import pLimit from 'p-limit';
import { nameInUrl } from '../../../assets/filing/names.ts';
import { digestOf } from '../../../platform/digest.ts';
import { messageOf, UnreachableError } from '../../../platform/errors.ts';
import type { Downloader } from '../../../processing/fetching/downloader.ts';
import { describeLocation, hostOf, readLocation } from '../../../processing/fetching/locations.ts';
import { unlessErrorPage } from '../../../processing/media/error-page.ts';
import type { Db } from '../../../storage/catalog/catalog.ts';
import { accessOf } from '../../urls/feed-access.ts';
import { FileMatching } from './file-matching.ts';
import type { KnownRecord } from './known.ts';
import type { Merged } from './merge.ts';
import type { Assignment } from './plan.ts';
import { storedFilesOf } from './stored-files.ts';

/** A host that has failed this often in a row is not asked again, since each try may take minutes. */
const MOST_OUTAGES = 10;

export interface Identified {
  key: string;
  /** The file has been downloaded, and its asset has these bytes. */
  hasSameBytes?: boolean;
  /** Why it is not known which asset the file is. */
  doubt?: string;
}

/** Gives each of a record's files the key of its asset. It downloads those that nothing else tells apart. */
export class FileIdentifier {
  readonly #db: Db;
  readonly #downloader: Downloader;
  readonly #job: Assignment;
  readonly #outages = new Map<string, { count: number; error: Error }>();

  constructor(db: Db, downloader: Downloader, job: Assignment) {
    this.#db = db;
    this.#downloader = downloader;
    this.#job = job;
  }

  async identify(key: string, files: Merged[], known: KnownRecord[]): Promise<Identified[]> {
    if (files.length === 1 && known.every((each) => each.key === key)) return [{ key }];
    const { row, feed } = this.#job;
    const matching = new FileMatching(key, files, await storedFilesOf(this.#db, row.feed, known));
    const undecided = files[0]?.isObsolete ? [] : matching.undecided();
    const digests = await pLimit(feed.downloadsPerHost).map(undecided, (at) =>
      this.digestOf(files[at] as Merged).catch((error: unknown) => ({ error })),
    );
    const findings = new Map<number, Omit<Identified, 'key'>>();
    for (const [index, digest] of digests.entries()) {
      const at = undecided[index] as number;
      findings.set(
        at,
        typeof digest === 'string'
          ? { hasSameBytes: matching.matchByBytes(at, digest) }
          : { doubt: `only its file shows whether it is a new asset: ${messageOf(digest.error)}` },
      );
    }
    return matching.keys().map((assetKey, at) => ({ key: assetKey, ...findings.get(at) }));
  }

  async digestOf({ url = '', name, attachment }: Partial<Merged>): Promise<string> {
    const { feed, config } = this.#job;
    const host = hostOf(url);
    const outage = this.#outages.get(host);
    if (outage && outage.count >= MOST_OUTAGES) throw outage.error;
    const options = { ...accessOf(feed), maxBytes: config.limits.fileSize };
    try {
      const digest = await readLocation(this.#downloader, url, options, (body, labels) => {
        // A sign-in page has bytes that no asset has, and would pass for a new file.
        const names = [name ?? attachment?.name ?? '', nameInUrl(url), labels?.fileName ?? ''];
        const expected = { ...labels, subject: describeLocation(url), names, earlierType: null };
        return digestOf('sha256', labels ? unlessErrorPage(body, expected) : body);
      });
      this.#outages.delete(host);
      return digest;
    } catch (error) {
      if (error instanceof UnreachableError)
        this.#outages.set(host, { count: (this.#outages.get(host)?.count ?? 0) + 1, error });
      throw error;
    }
  }
}
