import { headingKey } from '../../../platform/csv/header.ts';
import { fieldValue, textsOf, type Json } from '../../../platform/metadata.ts';
import type { Input } from '../reading/inputs.ts';
import { MOST_URLS, splitUrls } from './several-urls.ts';

// A record may list several files: in numbered columns, in lists, or in one cell.

type FileRole = 'url' | 'name' | 'hash';

/** What a column says about a record's files. Columns with the same number describe the same file. */
export interface FileColumn {
  role: FileRole;
  number: number;
}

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

const NUMBERED = /^(.*?)(?<!\d)(\d\d?)(\D*)$/s;

/**
 * Recognises the URL's columns, such as `image_2_url` beside `image_1_url`. If the name's or the hash's
 * column has the number of the URL's, it has such neighbours too.
 */
export function fileColumnsOf({
  fields,
}: Pick<Input, 'fields'>): (heading: string) => FileColumn | undefined {
  const families: [role: FileRole, before: string, after: string][] = [];
  for (const url of (fields.url ?? []).map(headingKey)) {
    const [, before = url, number, after = ''] = NUMBERED.exec(url) ?? [];
    families.push(['url', before, after]);
    for (const role of ['name', 'hash'] as const) {
      const [key = '', another] = (fields[role] ?? []).map(headingKey);
      const at = number && !another ? key.lastIndexOf(number) : -1;
      if (number && at !== -1)
        families.push([role, key.slice(0, at), key.slice(at + number.length)]);
    }
  }
  return (heading) => {
    const key = headingKey(heading);
    for (const [role, before, after] of families) {
      const middle = key.slice(before.length, key.length - after.length);
      if (key === before + middle + after && /^\d{0,2}$/.test(middle))
        return { role, number: Number(middle) };
    }
    return undefined;
  };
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
