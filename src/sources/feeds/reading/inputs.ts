import { isZipName } from '../../../assets/intake/zip-rules.ts';
import type { Downloader } from '../../../processing/fetching/downloader.ts';
import { describeLocation, readLocation } from '../../../processing/fetching/locations.ts';
import { isOnServer } from '../../../processing/fetching/servers/addresses.ts';
import { accessOf } from '../../urls/feed-access.ts';
import type { Feed, Source } from '../config.ts';
import { folderInput } from './folder.ts';
import type { Format, RawRecord } from './format.ts';
import { isFolder, listFolder, locationsOf } from './listing.ts';
import { fileInputs, type RecordFile } from './record-files.ts';
import { finishedFilesAt, walkServer } from './server-listing.ts';
import { UploadsUnderWay } from './uploads-under-way.ts';
import { zipInputs } from './zip-inputs.ts';

/** One file or sheet of records, or one folder of assets. A feed's inputs merge by key. */
export interface Input extends InputFacts {
  /** What the import should say about it, such as a sheet that was passed over. */
  notes?: string[];
  read: (take: (record: RawRecord) => void) => Promise<void>;
}

export interface InputFacts {
  name: string;
  source: Source;
  /** `file` is a folder's listing, and `folder metadata` the CSV that goes with it. */
  kind: 'records' | 'file' | 'folder metadata';
  unit: Format['unit'] | 'file';
  repeats: boolean;
  /** The accepted source names for each special or renamed field, in order of preference. */
  fields: Record<string, string[]>;
}

/** What reading a feed's sources takes. */
export interface Reach {
  feed: Feed;
  downloader: Downloader;
  /** A folder for temporary files. */
  scratch: string;
}

/** In the order of their precedence. Read each input before asking for the next. */
export async function* inputsOf(
  feed: Feed,
  downloader: Downloader,
  scratch: string,
): AsyncGenerator<Input> {
  for (const source of feed.sources) yield* sourceInputs({ feed, downloader, scratch }, source);
}

async function* sourceInputs(reach: Reach, source: Source): AsyncGenerator<Input> {
  const { downloader } = reach;
  const access = { downloader, ...accessOf(reach.feed, source) };
  const filesAt = (place: string): Promise<string[]> =>
    isOnServer(place) ? finishedFilesAt(access, place) : locationsOf(place);
  const recordFile = (location: string): RecordFile => ({
    name: describeLocation(location),
    read: (consume) =>
      readLocation(downloader, location, { ...access, maxBytes: Infinity }, consume),
  });

  const metadataFiles = source.metadata ? await filesAt(source.metadata) : [];
  let hasFiles = await isFolder(source);
  if (hasFiles && isOnServer(source.path)) {
    const uploads = new UploadsUnderWay(access.stableMs);
    yield folderInput(source, {
      list: () => walkServer(access, source.path),
      metadataFiles,
      uploads,
    });
  } else if (hasFiles) {
    yield folderInput(source, { list: () => listFolder(source.path), metadataFiles });
  } else {
    const locations = await filesAt(source.path);
    const isZip = (location: string): boolean =>
      source.format === 'zip' || isZipName(describeLocation(location));
    hasFiles = locations.some(isZip);
    for (const location of locations.every(isZip) ? latestFirst(locations) : locations) {
      yield* isZip(location)
        ? zipInputs(reach, source, location)
        : fileInputs(reach, source, recordFile(location));
    }
  }
  for (const location of hasFiles ? metadataFiles : [])
    yield* fileInputs(reach, source, recordFile(location), 'folder metadata');
}

/** Deliveries are named by their date or number, and a later one corrects an earlier one. */
function latestFirst(locations: string[]): string[] {
  const { compare } = new Intl.Collator('en', { numeric: true });
  return [...locations].sort((one, other) =>
    compare(describeLocation(other), describeLocation(one)),
  );
}
