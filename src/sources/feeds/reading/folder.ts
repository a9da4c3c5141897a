import path from 'node:path';
import mime from 'mime-types';
import {
  isSidecarName,
  namesAsOwner,
  ownerOfSidecar,
  pairSidecars,
} from '../../../assets/metadata/sidecars.ts';
import { fitsPattern } from '../../../processing/rules/wildcard.ts';
import { USUAL_STABLE_MS } from '../../urls/feed-access.ts';
import type { Source } from '../config.ts';
import type { Input } from './inputs.ts';
import { listFolder, locationsOf, type ListedFile } from './listing.ts';
import type { UploadsUnderWay } from './uploads-under-way.ts';

/** A file in a folder source, as the record that stands for it. */
export type FileRecord = {
  path: string;
  url: string;
  sidecarUrl: string | null;
  mark: string;
  /** A `waiting` file exists, so it is not treated as missing, but it may still be arriving. */
  state: 'ready' | 'waiting';
};

/** The files of a folder, a bucket prefix or a ZIP. */
interface Listing {
  list: () => AsyncIterable<ListedFile> | Iterable<ListedFile>;
  /** The locations of files that describe the others. */
  metadataFiles?: string[];
  /** For a folder on a server. */
  uploads?: UploadsUnderWay;
}

export function folderInput(source: Source, listing: Listing): Input {
  return {
    name: source.path,
    source,
    kind: 'file',
    unit: 'file',
    repeats: false,
    fields: {},
    async read(take): Promise<void> {
      let position = 0;
      for await (const value of recordsOf(source, listing)) take({ position: ++position, value });
    },
  };
}

/** Reads a folder on disk or a bucket prefix, which are what can be watched. */
export async function* readFolder(source: Source): AsyncGenerator<FileRecord> {
  const metadataFiles = source.metadata ? await locationsOf(source.metadata) : [];
  yield* recordsOf(source, { list: () => listFolder(source.path), metadataFiles });
}

async function* recordsOf(
  source: Source,
  { list, metadataFiles = [], uploads }: Listing,
): AsyncGenerator<FileRecord> {
  // Sidecars come in any order, so they are listed first. Only they are held in memory.
  const sidecars = new Map<string, ListedFile[]>();
  for await (const file of list()) {
    uploads?.note(file);
    if (!isSidecarName(file.path)) continue;
    const owner = ownerOfSidecar(file.path);
    sidecars.set(owner, [...(sidecars.get(owner) ?? []), file]);
  }
  await uploads?.pause();

  const stableMs = source.stableFor ?? (source.watch ? USUAL_STABLE_MS : 0);
  const isArriving = (file: ListedFile): boolean =>
    uploads?.has(file) ?? (stableMs > 0 && Date.now() - (file.touchedAtMs ?? 0) < stableMs);
  const isStable = (file: ListedFile): boolean => file.bytes > 0 && !isArriving(file);

  for await (const file of list()) {
    if (isSidecarName(file.path) || metadataFiles.includes(file.location)) continue;
    // A file that is being written again is small for a while, and must not count as missing.
    if (!hasWantedType(source, file) || (isStable(file) && !hasWantedSize(source, file))) continue;
    const near = namesAsOwner(file.path).flatMap((owner) => sidecars.get(owner) ?? []);
    const [pair] = pairSidecars([file, ...near], (it) => it.path);
    const sidecar = pair?.sidecar?.bytes ? pair.sidecar : undefined;
    yield {
      path: file.path,
      url: file.location,
      sidecarUrl: sidecar?.location ?? null,
      mark: `${file.mark} ${sidecar?.mark ?? ''}`,
      state: isStable(file) && (!sidecar || isStable(sidecar)) ? 'ready' : 'waiting',
    };
  }
}

/** Matches the type by the file's extension, because the bytes have not been read yet. */
function hasWantedType({ types }: Source, file: ListedFile): boolean {
  const names = [mime.lookup(file.path) || '', path.extname(file.path).slice(1)];
  const isWanted = (type: string): boolean => names.some((name) => fitsPattern(type, name));
  return types?.some(isWanted) ?? true;
}

function hasWantedSize({ minSize = 0, maxSize = Infinity }: Source, file: ListedFile): boolean {
  return file.bytes >= minSize && file.bytes <= maxSize;
}
