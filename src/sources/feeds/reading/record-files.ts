import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { RELEASE_FIELDS } from '../../../assets/release/release-fields.ts';
import { headingKey } from '../../../platform/csv/header.ts';
import { codeOf, PermanentError } from '../../../platform/errors.ts';
import { decodeText } from '../../../platform/read-text.ts';
import type { Consume } from '../../../processing/fetching/locations.ts';
import type { Feed, Source } from '../config.ts';
import { csv } from './csv.ts';
import { FORMAT_NAMES, type Format, type FormatName } from './format.ts';
import type { Input, InputFacts, Reach } from './inputs.ts';
import { jsonLines } from './json-lines.ts';
import { json } from './json.ts';
import { salsify } from './salsify.ts';
import { sheetInputs } from './sheets.ts';
import { xml } from './xml.ts';

/** A workbook is not text, so its sheets are read by `sheetInputs`. */
const xlsx: Format = { ...csv, extensions: ['xlsx', 'xlsm'] };

const FORMATS: Record<Exclude<FormatName, 'zip'>, Format> = {
  json,
  jsonl: jsonLines,
  csv,
  xlsx,
  xml,
  salsify,
};

/** What a folder's metadata file may call the column that names each file. */
export const PATH_COLUMNS = ['path', 'file', 'filename', 'name'];

const USUAL_FIELDS = {
  key: ['id', 'key'],
  url: ['url'],
  name: ['filename', 'name'],
  hash: ['hash', 'etag', 'md5', 'sha256', 'checksum'],
  modified: ['modified', 'updated_at'],
};

export interface RecordFile {
  /** For messages. Its extension tells the format. */
  name: string;
  read: (consume: Consume<void>) => Promise<void>;
}

/** The file as one input, or one for each of its sheets. */
export async function* fileInputs(
  { feed, scratch }: Reach,
  source: Source,
  { name, read }: RecordFile,
  kind: Exclude<InputFacts['kind'], 'file'> = 'records',
): AsyncGenerator<Input> {
  const format = formatOf(name, source);
  const asLists = (named: Feed['fields']): Input['fields'] =>
    Object.fromEntries(Object.entries(named).map(([field, called]) => [field, [called]]));
  const fields: Input['fields'] = {
    ...(kind === 'records' ? { ...USUAL_FIELDS, ...format.usualFields } : { key: PATH_COLUMNS }),
    ...usualDatesOf(feed),
    ...asLists(feed.fields),
    ...format.fields,
    ...asLists(source.fields),
  };
  const facts: InputFacts = {
    name,
    source,
    kind,
    unit: format.unit,
    repeats: format.repeats ?? false,
    fields,
  };
  const download = (consume: Consume<void>): Promise<void> =>
    read((body) => consume(unpacked(body, name)));

  if (format === xlsx) {
    // A workbook's index is at its end, so it is saved before it is read.
    const file = path.join(scratch, 'workbook');
    await download((body) => writeFile(file, body));
    yield* sheetInputs(file, facts, feed);
    return;
  }
  const reading = { name, keyNames: fields.key ?? [], records: source.records, scratch };
  const remedy = "Set the source's `encoding`, for example to windows-1252, or save it as UTF-8.";
  const decoding = { encoding: source.encoding ?? format.declaredEncoding, remedy };
  yield {
    ...facts,
    read: (take) =>
      download((body) => format.read(decodeText(body, name, decoding), reading, take)),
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

export function formatNamedBy(name: string): Format | undefined {
  const extension = /\.(\w+)(\.gz)?$/.exec(name.toLowerCase())?.[1] ?? '';
  return Object.values(FORMATS).find(({ extensions }) => extensions.includes(extension));
}

function formatOf(name: string, source: Source): Format {
  const format =
    source.format && source.format !== 'zip' ? FORMATS[source.format] : formatNamedBy(name);
  if (format) return format;
  throw new PermanentError(
    `${name} is no folder, and its name tells no format. If it exists, set \`format\` to one of ` +
      `${FORMAT_NAMES.join(', ')}.`,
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
