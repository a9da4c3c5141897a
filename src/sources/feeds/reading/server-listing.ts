import { isJunkFile } from '../../../assets/intake/junk-files.ts';
import { PermanentError } from '../../../platform/errors.ts';
import type { Credentials } from '../../../processing/fetching/credentials.ts';
import type { Downloader } from '../../../processing/fetching/downloader.ts';
import { describeLocation } from '../../../processing/fetching/locations.ts';
import {
  folderOf,
  levelsOf,
  locationBelow,
} from '../../../processing/fetching/servers/addresses.ts';
import type { RemoteFile } from '../../../processing/fetching/servers/connection.ts';
import { StillArrivingError } from '../../../processing/fetching/servers/file-servers.ts';
import { fitsPattern } from '../../../processing/rules/wildcard.ts';
import type { ListedFile } from './listing.ts';
import { UploadsUnderWay } from './uploads-under-way.ts';

/** Some servers show a link to a folder as a folder, so a link to a parent would never end. */
const DEEPEST = 40;

export interface ServerAccess {
  downloader: Downloader;
  credentials: Credentials;
  stableMs: number;
}

/** Every file below a folder. Throws rather than leave any part out. */
export async function* walkServer(
  access: ServerAccess,
  root: string,
  below: string[] = [],
): AsyncGenerator<ListedFile> {
  if (below.length > DEEPEST) {
    const problem = `has folders more than ${DEEPEST} deep, as when a link leads back to its parent`;
    throw new PermanentError(`${describeLocation(root)} ${problem}. Have that link removed.`);
  }
  // The folders wait until this one is done, so that one connection serves for the whole tree.
  const folders: string[] = [];
  for await (const file of filesIn(access, locationBelow(root, ...below), folders)) {
    if (!isJunkFile(file.path)) yield { ...file, path: [...below, file.path].join('/') };
  }
  for (const name of folders) {
    if (!isJunkFile(name) && name !== 'lost+found')
      yield* walkServer(access, root, [...below, name]);
  }
}

/** The files of one folder. The names of its folders are added to `folders`. */
export async function* filesIn(
  { downloader, credentials }: ServerAccess,
  folder: string,
  folders: string[] = [],
): AsyncGenerator<ListedFile> {
  const start = locationBelow(folder).replace(/\/?$/, '/');
  for await (const entry of downloader.servers.list(folder, credentials)) {
    const { name, isFolder } = entry;
    // No file has such a name, and it could lead out of the folder.
    if (name.includes('/')) continue;
    if (isFolder) folders.push(name);
    else yield listed(name, start + encodeURIComponent(name), entry);
  }
}

/**
 * The files that a URL stands for, which may have a `*` in its last part. A feed cannot do without
 * any of them, so this throws while one is being uploaded, and the import tries again.
 */
export async function finishedFilesAt(access: ServerAccess, place: string): Promise<string[]> {
  const uploads = new UploadsUnderWay(access.stableMs);
  let files = await filesAt(access, place);
  for (const file of files) uploads.note(file);
  if (await uploads.pause()) files = await filesAt(access, place);
  const arriving = files.find((file) => uploads.has(file));
  if (arriving) throw new StillArrivingError(describeLocation(arriving.location));
  return files.map(({ location }) => location).sort();
}

async function filesAt(access: ServerAccess, place: string): Promise<ListedFile[]> {
  const [location, name = ''] = [locationBelow(place), levelsOf(place).at(-1)];
  if (!name.includes('*'))
    return [
      listed(name, location, await access.downloader.servers.stat(place, access.credentials)),
    ];
  const files: ListedFile[] = [];
  for await (const file of filesIn(access, folderOf(location))) {
    if (fitsPattern(name, file.path) && !isJunkFile(file.path)) files.push(file);
  }
  if (files.length === 0) throw new PermanentError(`No file matches ${describeLocation(place)}.`);
  return files;
}

function listed(path: string, location: string, { bytes, modifiedMs }: RemoteFile): ListedFile {
  return { path, location, bytes, mark: `${bytes}@${modifiedMs}`, touchedAtMs: modifiedMs };
}
