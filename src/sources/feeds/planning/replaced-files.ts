import { stat } from 'node:fs/promises';
import { digestOf } from '../../../platform/digest.ts';
import type { Downloader } from '../../../processing/fetching/downloader.ts';
import { readLocation } from '../../../processing/fetching/locations.ts';
import { folderOf, isOnServer } from '../../../processing/fetching/servers/addresses.ts';
import { MissingPathError } from '../../../processing/fetching/servers/connection.ts';
import type { Db } from '../../../storage/catalog/catalog.ts';
import { accessOf } from '../../urls/feed-access.ts';
import type { Feed } from '../config.ts';
import { objectsBelow } from '../reading/listing.ts';
import { filesIn, type ServerAccess } from '../reading/server-listing.ts';
import { UploadsUnderWay } from '../reading/uploads-under-way.ts';
import type { KnownRecord } from './known.ts';
import { hashAt, resolve, splitRevision, type Merged } from './merge.ts';
import type { Part } from './parts.ts';
import type { Spool } from './spool.ts';

// A file in the folder or bucket that `files` names can be replaced while its record stays the same.
// Unless the record has a hash, each run therefore looks at the file, though it rarely reads it.

export interface FileState {
  /** Changes whenever the content may have changed. It is null for a missing or empty file. */
  mark: string | null;
  bytes: number;
  writtenAtMs: number;
  /** It is on a server, and is still being uploaded. */
  isArriving?: 0 | 1;
}

/** The locations of a record's files that have no hash, and are in a folder or a bucket. */
export function unhashedFilesOf({ urls = [], hashes }: Part, { files }: Feed): string[] {
  if (files === undefined || /^https?:/.test(files)) return [];
  return urls
    .filter((_, index) => hashAt(hashes, index) === undefined)
    .flatMap((written) => resolve(written, files) ?? [])
    .filter((location) => !/^https?:/.test(location));
}

/** Notes the state of each such file. A bucket is listed, which takes one request for a thousand. */
export async function lookAtFiles(spool: Spool, feed: Feed, downloader: Downloader): Promise<void> {
  const { files = '' } = feed;
  if (isOnServer(files)) return lookOnServer(spool, { downloader, ...accessOf(feed) });
  for (const locations of spool.unhashedFiles()) {
    if (files.startsWith('s3:')) {
      for await (const object of objectsBelow(files)) {
        if (object.bytes > 0) spool.setFileState(object.location, object);
      }
      return;
    }
    await Promise.all(locations.map((location) => lookAtFile(spool, location)));
  }
}

/** Lists only the folders that records name, since the server may hold much else. */
async function lookOnServer(spool: Spool, access: ServerAccess): Promise<void> {
  const folders = new Set<string>();
  for (const locations of spool.unhashedFiles()) {
    for (const location of locations) folders.add(folderOf(location));
  }
  const uploads = new UploadsUnderWay(access.stableMs);
  async function look(isFirst: boolean): Promise<void> {
    for (const folder of folders) {
      try {
        for await (const file of filesIn(access, folder)) {
          if (isFirst) uploads.note(file);
          const { bytes, mark, touchedAtMs: writtenAtMs = 0 } = file;
          const isArriving = uploads.has(file) ? 1 : 0;
          spool.setFileState(file.location, {
            mark: bytes > 0 ? mark : null,
            bytes,
            writtenAtMs,
            isArriving,
          });
        }
      } catch (error) {
        if (!(error instanceof MissingPathError)) throw error;
      }
    }
  }
  await look(true);
  if (await uploads.pause()) await look(false);
}

async function lookAtFile(spool: Spool, location: string): Promise<void> {
  // The `fetch` step reports a file that is needed and cannot be read.
  const stats = await stat(new URL(location)).catch(() => undefined);
  if (!stats?.size) return;
  // A copy may keep its source's modification time, but not its change time.
  const { size: bytes, mtimeMs, ctimeMs: writtenAtMs } = stats;
  spool.setFileState(location, { mark: `${bytes}@${mtimeMs}@${writtenAtMs}`, bytes, writtenAtMs });
}

/**
 * Whether only the file's mark differs, and the asset needs no new bytes. The file may have been
 * copied again, be away for now, or have been imported before marks were kept.
 */
export async function isSameFile(
  { db, downloader }: { db: Db; downloader: Downloader },
  feed: string,
  { url = '', fileState, hashes }: Merged,
  known: KnownRecord,
): Promise<boolean> {
  const [now, before] = [splitRevision(hashes), splitRevision(known)];
  if (!fileState || now.record !== before.record) return false;
  if (fileState.mark === null) return true;
  // Comparing would take the same download as the `fetch` step, which compares too.
  if (isOnServer(url)) return false;
  const fetched = await db
    .selectFrom('assets')
    .innerJoin('versions', 'versions.assetId', 'assets.id')
    .select(['versions.sha256', 'versions.bytes', 'versions.receivedAt'])
    .where('space', '=', feed)
    .where('externalId', '=', known.key)
    .where('url', '=', url)
    .orderBy('versions.arrival', 'desc')
    .executeTakeFirst();
  if (fetched?.bytes !== fileState.bytes) return false;
  if (before.mark === undefined && fileState.writtenAtMs < Date.parse(fetched.receivedAt))
    return true;
  // If the file cannot be read here, the `fetch` step retries it and reports why.
  const sha256 = await readLocation(downloader, url, { maxBytes: Infinity }, (body) =>
    digestOf('sha256', body),
  ).catch(() => undefined);
  return sha256 === fetched.sha256;
}
