import type { ZipArchive } from '../../assets/intake/zip-archive.ts';
import { PermanentError } from '../../platform/errors.ts';
import { openScratch, type Scratch } from '../../platform/scratch.ts';
import { unlessAborted } from '../../platform/unless-aborted.ts';
import type { Downloader } from '../../processing/fetching/downloader.ts';
import { describeLocation, type Consume } from '../../processing/fetching/locations.ts';
import type { ReadOptions } from '../../processing/fetching/servers/file-servers.ts';
import { zipMemberAt } from '../../processing/fetching/zip-location.ts';
import { markOf, openZip, referenceTo, type ZipAccess } from './open-zip.ts';

const IDLE_MS = 5 * 60_000;

interface Held {
  archive: Promise<ZipArchive>;
  readers: number;
  idle?: NodeJS.Timeout;
}

/** The ZIPs that a worker is fetching files from. Each is opened, or copied here, once for them all. */
export class OpenZips {
  readonly #downloader: Downloader;
  readonly #folder: string;
  readonly #held = new Map<string, Held>();
  #scratch: Promise<Scratch> | undefined;

  /** `folder` is where processes keep their temporary files. */
  constructor(downloader: Downloader, folder: string) {
    this.#downloader = downloader;
    this.#folder = folder;
  }

  /** `sources` are the places that the feed reads, which have the secrets that `location` lacks. */
  async read<Result>(
    location: string,
    sources: string[],
    { signal, credentials, stableMs }: ReadOptions,
    consume: Consume<Result>,
  ): Promise<Result> {
    const { archive, edition, path, mark, encoding } = zipMemberAt(location);
    const place = /^https?:/.test(archive)
      ? sources.find((source) => referenceTo(source) === archive)
      : archive;
    if (place === undefined) throw replaced(location);

    const key = JSON.stringify([place, edition, credentials]);
    // It is opened with no signal, since the step that asked first is not the only one that waits.
    const held = this.#held.get(key) ?? this.#hold(key, place, { credentials, stableMs, encoding });
    clearTimeout(held.idle);
    held.readers++;
    try {
      const zip = await unlessAborted(held.archive, signal);
      const member = zip.members.get(path);
      if (!member || markOf(member) !== mark) throw replaced(location);
      const body = zip.read(member);
      return await consume(untilAborted(body, signal)).finally(() => body.return(undefined));
    } finally {
      if (--held.readers === 0)
        held.idle = setTimeout(() => void this.#release(key, held), IDLE_MS).unref();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#held].map(([key, held]) => this.#release(key, held)));
    await (await this.#scratch)?.remove();
  }

  #hold(key: string, place: string, access: Omit<ZipAccess, 'downloader' | 'scratch'>): Held {
    this.#scratch ??= openScratch(this.#folder);
    const archive = this.#scratch.then(({ folder: scratch }) =>
      openZip(place, { ...access, downloader: this.#downloader, scratch }, 'files'),
    );
    const held = { archive, readers: 0 };
    this.#held.set(key, held);
    archive.catch(() => this.#held.delete(key));
    return held;
  }

  async #release(key: string, held: Held): Promise<void> {
    clearTimeout(held.idle);
    if (this.#held.get(key) === held) this.#held.delete(key);
    await held.archive.then((zip) => zip.close()).catch(() => {});
  }
}

function replaced(location: string): Error {
  return new PermanentError(
    `${describeLocation(location)} is gone or has changed, since its ZIP was replaced after the ` +
      'import had read it. Import the feed again.',
  );
}

async function* untilAborted(
  body: AsyncIterable<Uint8Array>,
  signal: AbortSignal | undefined,
): AsyncGenerator<Uint8Array> {
  for await (const chunk of body) {
    signal?.throwIfAborted();
    yield chunk;
  }
}
