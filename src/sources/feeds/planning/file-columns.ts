import { fieldValue, textsOf, type Json } from '../../../platform/metadata.ts';
import type { FileRole } from '../reading/file-headings.ts';
import { MOST_URLS, splitUrls } from './several-urls.ts';

// A record may list several files: in numbered columns, in lists, or in one cell.

export interface Files {
  /** As written. A record stands for one asset for each. */
  urls?: string[];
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
  const all = urlCells.flatMap(({ value, number }) =>
    urlsIn(value).map((url) => ({ url, number })),
  );
  if (all.length > MOST_URLS) return { fault: `it has more than ${MOST_URLS} URLs` };
  const isFirst = (_: unknown, at: number): boolean =>
    all.findIndex(({ url }) => url === all[at]?.url) === at;
  const files: Files =
    all.length > 0
      ? { urls: all.filter(isFirst).map(({ url }) => url), urlField: urlCells[0]?.name }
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
function urlsIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(urlsIn);
  if (typeof value !== 'object' || value === null) return textsOf(value).flatMap(splitUrls);
  const named = ['url', 'src', 'href'].flatMap((field) => textsOf(fieldValue(value, field)));
  const texts = textsOf(value);
  return [...named, ...texts.filter((text) => texts.length === 1 || /^https?:/i.test(text))].slice(
    0,
    1,
  );
}
