import { hash, randomUUID } from 'node:crypto';
import { rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { ZipArchive, type ZipMember } from '../../assets/intake/zip-archive.ts';
import { MOST_ZIP_BYTES } from '../../assets/intake/zip-rules.ts';
import { rangesOfFile, type ByteRanges } from '../../platform/byte-ranges.ts';
import type { Downloader } from '../../processing/fetching/downloader.ts';
import { describeLocation, readLocation } from '../../processing/fetching/locations.ts';
import { isOnServer } from '../../processing/fetching/servers/addresses.ts';
import type { ReadOptions } from '../../processing/fetching/servers/file-servers.ts';

export interface ZipAccess extends Omit<ReadOptions, 'maxBytes'> {
  downloader: Downloader;
  /** A folder for a copy of the ZIP. */
  scratch: string;
  encoding?: string;
}

/**
 * Reads a ZIP where it is if that is cheap, and otherwise from a copy. Each part of a file that is
 * read over FTP costs a login, which pays for the index but not for every file.
 */
export async function openZip(
  location: string,
  { downloader, scratch, encoding, ...access }: ZipAccess,
  purpose: 'index' | 'files',
): Promise<ZipArchive> {
  const options = { ...access, maxBytes: MOST_ZIP_BYTES };
  const source = location.startsWith('file:')
    ? await rangesOfFile(fileURLToPath(location))
    : location.startsWith('sftp:') || (isOnServer(location) && purpose === 'index')
      ? await rangesOnServer(downloader, location, options)
      : await rangesOfCopy(downloader, location, options, path.join(scratch, randomUUID()));
  return ZipArchive.open(source, describeLocation(location), encoding);
}

async function rangesOnServer(
  { servers }: Downloader,
  location: string,
  options: ReadOptions,
): Promise<ByteRanges> {
  const { bytes } = await servers.stat(location, options.credentials);
  return {
    bytes,
    read: (start, end) => servers.read(location, options, { start, end }),
    close: () => Promise.resolve(),
  };
}

async function rangesOfCopy(
  downloader: Downloader,
  location: string,
  options: ReadOptions,
  copy: string,
): Promise<ByteRanges> {
  const remove = (): Promise<void> => rm(copy, { force: true });
  try {
    await readLocation(downloader, location, options, (body) => writeFile(copy, body));
    const ranges = await rangesOfFile(copy);
    return { ...ranges, close: () => ranges.close().finally(remove) };
  } catch (error) {
    await remove();
    throw error;
  }
}

/** Stands for a ZIP's location in the catalog, which must not hold a web address's password or token. */
export function referenceTo(location: string): string {
  if (!/^https?:/.test(location)) return location;
  return `${describeLocation(location)}#${hash('sha256', location).slice(0, 6)}`;
}

/** Changes with a file's content, and not with the time or the ZIP that it is packed in. */
export function markOf({ bytes, crc32 }: ZipMember): string {
  return `${bytes}-${crc32.toString(16)}`;
}
