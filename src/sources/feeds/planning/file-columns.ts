import { fieldValue, textsOf, type Json } from '../../../platform/metadata.ts';
import type { FileRole } from '../reading/file-headings.ts';
import { MOST_URLS, splitUrls } from './several-urls.ts';

// A record may list several files: in numbered columns, in lists, or in one cell.

/** What a record says of one file, in the cell that has its URL. */
export interface Attachment {
  url: string;
  id?: string;
  name?: string;
  /** The URL has the record's first column for files to itself. */
  isMain?: boolean;
}

export interface Files {
  /** As written. A record stands for one asset for each. */
  urls?: string[];
  /** One for each URL. */
  attachments?: Attachment[];
  /** The field that has the first URL. */
  urlField?: string;
  /** One for each URL, or one for them all. */
  names?: (string | undefined)[];
  hashes?: (string | undefined)[];
  fault?: string;
}

/** A cell with a value. A name or a hash with no number is about all the record's URLs. */
export interface FileCell {
  role: FileRole;
  number?: number;
  name: string;
  value: Json;
}

export function filesIn(cells: FileCell[]): Files {
  const urlCells = cells
    .filter(({ role }) => role === 'url')
    .sort((one, other) => (one.number ?? 0) - (other.number ?? 0));
  const all = urlCells.flatMap(({ value, number }, column) =>
    attachmentsIn(value).map((attachment, _, { length }) => ({
      ...attachment,
      number,
      isMain: column === 0 && (number ?? 0) <= 1 && length === 1 && !Array.isArray(value),
    })),
  );
  if (all.length > MOST_URLS) return { fault: `it has more than ${MOST_URLS} URLs` };
  const isFirst = (_: unknown, at: number): boolean =>
    all.findIndex(({ url }) => url === all[at]?.url) === at;
  const attachments = all.filter(isFirst);
  const files: Files =
    all.length > 0
      ? { urls: attachments.map(({ url }) => url), attachments, urlField: urlCells[0]?.name }
      : {};

  for (const [role, field] of [
    ['name', 'names'],
    ['hash', 'hashes'],
  ] as const) {
    const own = cells.filter((cell) => cell.role === role);
    const [first] = own;
    if (!first) continue;
    const values =
      first.number === undefined || all.length < 2
        ? valuesIn(first.value, all.length)
        : all.map(({ number }) => textsOf(own.find((cell) => cell.number === number)?.value)[0]);
    if (values.length > 1 && values.length !== all.length)
      files.fault = `${first.name} has several values`;
    files[field] = values.length > 1 ? values.filter(isFirst) : values;
  }
  return files;
}

/** A cell holds a value for each URL only if it splits into that many. */
function valuesIn(value: Json, urls: number): string[] {
  if (typeof value !== 'string' || urls < 2) return textsOf(value);
  const splits = [/[|\r\n]/, /[,;]/].map((separator) => textsOf(value.split(separator)));
  return splits.find(({ length }) => length === urls) ?? textsOf(value);
}

/** A list may hold objects, such as `{ "url": "…", "alt": "…" }`. Each of those is one file. */
function attachmentsIn(value: Json): Attachment[] {
  if (Array.isArray(value)) return value.flatMap(attachmentsIn);
  if (typeof value !== 'object' || value === null)
    return textsOf(value).flatMap(
      (cell) => namedUrlsIn(cell) ?? splitUrls(cell).map((url) => ({ url })),
    );
  const textIn = (...fields: string[]): string | undefined =>
    fields.flatMap((field) => textsOf(fieldValue(value, field)))[0];
  const texts = textsOf(value);
  const url =
    textIn('url', 'src', 'href') ??
    texts.find((text) => texts.length === 1 || /^https?:/i.test(text));
  return url
    ? [
        {
          url,
          id: textIn('id', 'attachment_id', 'attachmentId'),
          name: textIn('filename', 'file_name'),
        },
      ]
    : [];
}

/** Airtable's CSV has attachments as `front.jpg (https://…),side.jpg (https://…)`. */
function namedUrlsIn(cell: string): Attachment[] | undefined {
  if (!cell.endsWith(')') || /^https?:/i.test(cell)) return undefined;
  const attachments = cell
    .slice(0, -1)
    .split(/\),\s*/)
    .map((piece) => {
      const at = piece.lastIndexOf(' (http');
      return { name: piece.slice(0, Math.max(at, 0)), url: piece.slice(at + ' ('.length) };
    });
  return attachments.every(({ name }) => name !== '') ? attachments : undefined;
}
