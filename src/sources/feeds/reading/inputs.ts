import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { RELEASE_FIELDS } from '../../../assets/release/release-fields.ts';
import { headingKey } from '../../../platform/csv/header.ts';
import { codeOf, PermanentError } from '../../../platform/errors.ts';
import { decodeText } from '../../../platform/read-text.ts';
import type { Downloader } from '../../../processing/fetching/downloader.ts';
import {
  describeLocation,
  readLocation,
  type Consume,
} from '../../../processing/fetching/locations.ts';
import type { Feed, Source } from '../config.ts';
import { csv } from './csv.ts';
import { readFolder } from './folder.ts';
import type { Format, FormatName, RawRecord } from './format.ts';
import { jsonLines } from './json-lines.ts';
import { json } from './json.ts';
import { isFolder, locationsOf } from './listing.ts';
import { salsify } from './salsify.ts';
import { sheetInputs } from './sheets.ts';

/** A workbook is not text, so its sheets are read by `sheetInputs`. */
const xlsx: Format = { ...csv, extensions: ['xlsx', 'xlsm'] };

const FORMATS: Record<FormatName, Format> = { json, jsonl: jsonLines, csv, xlsx, salsify };

/** What a folder's metadata file may call the column that names each file. */
const PATH_COLUMNS = ['path', 'file', 'filename', 'name'];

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

const USUAL_FIELDS = {
  key: ['id', 'key'],
  url: ['url'],
  name: ['filename', 'name'],
  hash: ['hash', 'etag', 'md5', 'sha256', 'checksum'],
  modified: ['modified', 'updated_at'],
};

/** In the order of their precedence. Read each input before asking for the next. */
export async function* inputsOf(
  feed: Feed,
  downloader: Downloader,
  scratch: string,
): AsyncGenerator<Input> {
  for (const source of feed.sources) {
    const isFiles = await isFolder(source.path);
    if (isFiles) yield folderInput(source);
    const place = isFiles ? source.metadata : source.path;
    for (const location of place ? await locationsOf(place) : []) {
      yield* fileInputs(feed, source, location, isFiles, downloader, scratch);
    }
  }
}

function folderInput(source: Source): Input {
  return {
    name: source.path,
    source,
    kind: 'file',
    unit: 'file',
    repeats: false,
    fields: {},
    async read(take): Promise<void> {
      let position = 0;
      for await (const value of readFolder(source)) take({ position: ++position, value });
    },
  };
}

async function* fileInputs(
  feed: Feed,
  source: Source,
  location: string,
  describesFolder: boolean,
  downloader: Downloader,
  scratch: string,
): AsyncGenerator<Input> {
  const name = describeLocation(location);
  const format = formatOf(name, source);
  const asLists = (named: Feed['fields']): Input['fields'] =>
    Object.fromEntries(Object.entries(named).map(([field, called]) => [field, [called]]));
  const fields: Input['fields'] = {
    ...(describesFolder ? { key: PATH_COLUMNS } : USUAL_FIELDS),
    ...usualDatesOf(feed),
    ...asLists(feed.fields),
    ...format.fields,
    ...asLists(source.fields),
  };
  const facts: InputFacts = {
    name,
    source,
    kind: describesFolder ? 'folder metadata' : 'records',
    unit: format.unit,
    repeats: format.repeats ?? false,
    fields,
  };
  const download = (consume: Consume<void>): Promise<void> =>
    readLocation(
      downloader,
      location,
      { maxBytes: Infinity, credentials: feed.credentials },
      (body) => consume(unpacked(body, name)),
    );

  if (format === xlsx) {
    // A workbook's index is at its end, so it is saved before it is read.
    const file = path.join(scratch, 'workbook');
    await download((body) => writeFile(file, body));
    yield* sheetInputs(file, facts, feed);
    return;
  }
  const reading = { name, keyNames: fields.key ?? [], records: source.records, scratch };
  const { encoding } = source;
  const remedy = "Set the source's `encoding`, for example to windows-1252, or save it as UTF-8.";
  yield {
    ...facts,
    read: (take) =>
      download((body) => format.read(decodeText(body, name, { encoding, remedy }), reading, take)),
  };
}

/** A column under `ignore` is about something else, such as the end of a signed link. */
function usualDatesOf({ ignore }: Feed): Input['fields'] {
  const ignored = new Set(ignore.map(headingKey));
  return Object.fromEntries(
    Object.entries(RELEASE_FIELDS).map(([field, names]) => [
      field,
      names.filter((name) => !ignored.has(headingKey(name))),
    ]),
  );
}

function formatOf(name: string, source: Source): Format {
  if (source.format) return FORMATS[source.format];
  const extension = /\.(\w+)(\.gz)?$/.exec(name.toLowerCase())?.[1] ?? '';
  const format = Object.values(FORMATS).find(({ extensions }) => extensions.includes(extension));
  if (format) return format;
  throw new PermanentError(
    `${name} is no folder, and its name tells no format. If it exists, set \`format\` to one of ` +
      `${Object.keys(FORMATS).join(', ')}.`,
  );
}

/**
 * Detects gzip by the first byte, not the name, because a web server may have unpacked a `.gz`
 * already.
 */
async function* unpacked(
  body: AsyncIterable<Uint8Array>,
  name: string,
): AsyncGenerator<Uint8Array> {
  const chunks = body[Symbol.asyncIterator]();
  const first = await chunks.next();
  if (first.done) throw new PermanentError(`${name} is empty, as after an export that failed.`);
  async function* whole(start: Uint8Array): AsyncGenerator<Uint8Array> {
    yield start;
    yield* { [Symbol.asyncIterator]: () => chunks };
  }
  if (first.value[0] !== 0x1f) {
    yield* whole(first.value);
    return;
  }
  try {
    yield* pipeline(
      Readable.from(whole(first.value)),
      createGunzip({ chunkSize: 256 * 1024 }),
      () => {},
    );
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    throw new PermanentError(`${name} is cut short or damaged, and cannot be unpacked.`);
  }
}
