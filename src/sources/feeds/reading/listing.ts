import { opendir, stat } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { glob, isDynamicPattern } from 'tinyglobby';
import { isJunkFile } from '../../../assets/intake/junk-files.ts';
import { codeOf, PermanentError } from '../../../platform/errors.ts';
import { s3Location } from '../../../processing/fetching/locations.ts';
import { isOnServer, levelsOf } from '../../../processing/fetching/servers/addresses.ts';
import type { Source } from '../config.ts';

export interface ListedFile {
  /** Below the folder or prefix, with forward slashes. */
  path: string;
  location: string;
  bytes: number;
  /** Changes whenever the content may have changed. */
  mark: string;
  /** When the file was last written to. Not set for bucket objects, which appear atomically. */
  touchedAtMs?: number;
}

export async function isFolder({ path: place, format }: Source): Promise<boolean> {
  if (/^https?:/.test(place)) return false;
  if (isOnServer(place))
    return place.endsWith('/') || !(format ?? /[.*]/.test(levelsOf(place).at(-1) ?? ''));
  if (place.startsWith('s3:')) return place.endsWith('/') || !place.includes('/', 's3://'.length);
  return (await stat(place).catch(() => undefined))?.isDirectory() ?? false;
}

/** The files that a path, a glob or a URL stands for, in the order of their names. */
export async function locationsOf(place: string): Promise<string[]> {
  if (/^https?:/.test(place) || isOnServer(place)) return [place];
  if (place.startsWith('s3:')) {
    const [bucket = '', ...levels] = place.slice('s3://'.length).split('/');
    return [s3Location(bucket, levels.join('/'))];
  }
  const isLiteral = !isDynamicPattern(place) || (await stat(place).catch(() => undefined));
  const files = isLiteral
    ? [place]
    : await glob(place.replaceAll(path.sep, '/'), { absolute: true });
  if (files.length === 0) throw new PermanentError(`No file matches ${place}.`);
  return files.sort().map((file) => pathToFileURL(file).href);
}

/** Every file below a folder or a bucket prefix. Throws rather than leave any part out. */
export function listFolder(place: string): AsyncGenerator<ListedFile> {
  return place.startsWith('s3:') ? listPrefix(place) : walk(place, '');
}

async function* walk(root: string, below: string): AsyncGenerator<ListedFile> {
  const folder = path.join(root, below);
  const entries = await opendir(folder).catch((error: unknown) => {
    throw new PermanentError(`The folder ${folder} cannot be read (${codeOf(error)}).`);
  });
  for await (const entry of entries) {
    if (isJunkFile(entry.name)) continue;
    const relative = below + entry.name;
    if (entry.isDirectory()) yield* walk(root, `${relative}/`);
    // Skip symbolic links, so that someone who can drop files here cannot read other files on this
    // machine.
    if (!entry.isFile()) continue;
    const file = path.join(root, relative);
    const stats = await stat(file).catch((error: unknown) => {
      if (codeOf(error) !== 'ENOENT') throw error;
    });
    if (!stats) continue;
    yield {
      path: relative,
      location: pathToFileURL(file).href,
      bytes: stats.size,
      mark: `${stats.size}@${stats.mtimeMs}`,
      // A copy may keep its source's modification time, but not its change time.
      touchedAtMs: stats.ctimeMs,
    };
  }
}

async function* listPrefix(place: string): AsyncGenerator<ListedFile> {
  for await (const object of objectsBelow(place)) {
    if (!object.path.split('/').some(isJunkFile)) yield object;
  }
}

export async function* objectsBelow(
  place: string,
): AsyncGenerator<ListedFile & { writtenAtMs: number }> {
  const { paginateListObjectsV2 } = await import('@aws-sdk/client-s3');
  const { bucketError, s3PlaceOf, sharedS3Client } =
    await import('../../../storage/blobs/s3-client.ts');
  const { bucket, prefix } = s3PlaceOf(place);
  const pages = paginateListObjectsV2(
    { client: sharedS3Client() },
    { Bucket: bucket, Prefix: prefix },
  );
  try {
    for await (const { Contents = [] } of pages) {
      for (const { Key = '', Size = 0, ETag = '', LastModified } of Contents) {
        if (Key.endsWith('/')) continue;
        yield {
          path: Key.slice(prefix.length),
          location: s3Location(bucket, Key),
          bytes: Size,
          mark: ETag,
          writtenAtMs: LastModified?.getTime() ?? Date.now(),
        };
      }
    }
  } catch (error) {
    throw bucketError(bucket, error);
  }
}
