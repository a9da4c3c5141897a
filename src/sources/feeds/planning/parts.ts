import path from 'node:path';
import { isReleaseField, RELEASE_FIELDS } from '../../../assets/release/release-fields.ts';
import { isErrorValue } from '../../../platform/csv/error-values.ts';
import { headingKey } from '../../../platform/csv/header.ts';
import { textsOf, type Json, type Metadata } from '../../../platform/metadata.ts';
import { placeholdersIn } from '../../../processing/rules/template.ts';
import type { Feed } from '../config.ts';
import { fileColumnsOf, type FileColumn } from '../reading/file-headings.ts';
import type { FileRecord } from '../reading/folder.ts';
import type { InputFacts } from '../reading/inputs.ts';
import { filesIn, type Files, type FileCell } from './file-columns.ts';
import { addHashes, hashOfText, hashOfValue } from './record-hash.ts';
import { identitiesOf } from './several-urls.ts';

const ROLES = ['key', 'url', 'name', 'hash', 'modified'];

/** What one input says about one asset. */
export interface Part extends Files {
  key?: string;
  modified?: string;
  isObsolete: boolean;
  /** Equal for two records only if nothing relevant has changed. */
  checksum: number;
  /** Filled only when `inFull` is set. `checksum` is zero for a field whose changes are ignored. */
  fields: { name: string; value: Json; checksum: number }[];
  /** The first field with a spreadsheet's error, such as `#N/A`, that was read as blank. */
  blanked?: string;
  file?: FileRecord & { folder?: string };
}

/** What a field's name means to this input. Worked out once for each name, not for each record. */
interface FieldRole {
  seed: number;
  isIgnored: boolean;
  marksObsolete: boolean;
  /** A blank here could release, restore or retire an asset, so an error must not count as one. */
  isVital: boolean;
  /** The fields that this name can supply. A lower rank is a better match. */
  serves: { field: string; rank: number }[];
  fileColumn: FileColumn | undefined;
  /** The placeholders of the feed's `folder` that this name fills. */
  fills: string[];
}

const MOST_MEANINGS = 10_000;

/** What a column such as `Embargo` says when there is none. It must not block release as a bad date would. */
const NO_DATE = /^(false|no|none|never|0|-)$/i;

export type PartReader = (record: Json, inFull: boolean) => Part;

/**
 * `rank` is the input's place in the order of precedence. It decides conflicts, so it is part of
 * the checksum. `filled` collects the placeholders of the feed's `folder` that a record has a value for.
 */
export function partReader(
  feed: Feed,
  input: InputFacts,
  rank = 0,
  filled = new Set<string>(),
): PartReader {
  if (input.kind === 'file') {
    filled.add('sourcepath');
    return (record) => filePart(record as FileRecord, input);
  }
  const roleOf = meaningsFor(feed, input);
  const obsoleteValues = new Set(feed.obsolete?.values.map((value) => value.trim().toLowerCase()));
  const nested = [
    ...Object.values(input.fields).flat(),
    ...feed.ignore,
    feed.obsolete?.field ?? '',
  ].filter((name) => name.includes('.'));

  return (record, inFull) => {
    const part: Part = { isObsolete: false, checksum: 0, fields: [] };
    if (typeof record !== 'object' || record === null || Array.isArray(record)) {
      return { ...part, fault: 'it is not an object' };
    }
    for (const name of nested) flattenField(record, name);

    const best = new Map<string, { name: string; value: Json; rank: number; checksum: number }>();
    const fileCells: FileCell[] = [];
    for (const name of Object.keys(record)) {
      const value = record[name] as Json;
      const { seed, isIgnored, marksObsolete, isVital, serves, fileColumn, fills } = roleOf(name);
      if (typeof value === 'string' && isErrorValue(value)) {
        if (!isVital) {
          part.blanked ??= name;
          continue;
        }
        part.fault = `${name} is ${value}, a spreadsheet's error. Correct the cell, or empty it`;
      }
      const valueHash = hashOfValue(value, seed);
      if (valueHash === 0) continue;
      const checksum = isIgnored ? 0 : valueHash;
      part.checksum = addHashes(part.checksum, checksum);
      if (fileColumn) fileCells.push({ ...fileColumn, name, value });
      if (inFull && fileColumn?.role !== 'url') part.fields.push({ name, value, checksum });
      for (const placeholder of fills) filled.add(placeholder);
      if (marksObsolete) {
        part.isObsolete ||= textsOf(value).some((text) => obsoleteValues.has(text.toLowerCase()));
      }
      for (const { field, rank } of serves) {
        if (Object.hasOwn(RELEASE_FIELDS, field) && NO_DATE.test(textsOf(value).join())) continue;
        if (rank < (best.get(field)?.rank ?? Infinity))
          best.set(field, { name, value, rank, checksum });
      }
    }

    for (const [field, { name, value, checksum }] of best) {
      if (field === 'name' || field === 'hash') fileCells.push({ role: field, name, value });
      else if (field === 'key' || field === 'modified') {
        const [text, another] = textsOf(value);
        part[field] = text;
        if (another) part.fault = `${name} has several values`;
      } else if (inFull) part.fields.unshift({ name: field, value, checksum });
    }
    Object.assign(part, filesIn(fileCells));
    part.key &&= keyIn(input, part.key);
    part.checksum = hashOfText(`${rank} ${part.isObsolete} ${contentOf(part)}`, part.checksum);
    return part;
  };
}

/**
 * Drops the URL's query if the record has a modification date. The query is then assumed to be a
 * signature, which changes from day to day.
 */
export function withoutQuery(url: string, modified: string | undefined): string {
  return modified ? url.replace(/\?.*/s, '') : url;
}

/** What says that a record's files have changed, or that it has other files or another order. */
function contentOf({ urls = [], hashes, modified }: Part): string {
  const revision = hashes ?? [modified, urls.map((url) => withoutQuery(url, modified))];
  return (urls.length > 1 ? [revision, identitiesOf(urls)] : revision).join();
}

function meaningsFor(feed: Feed, input: InputFacts): (name: string) => FieldRole {
  const meanings = new Map<string, FieldRole>();
  const ignored = new Set(feed.ignore.map(headingKey));
  const fileColumnOf = fileColumnsOf(input);
  const placeholders = placeholdersIn(feed.folder ?? '').map((name) => name.toLowerCase());

  function workOut(name: string): FieldRole {
    const key = headingKey(name);
    const serves = Object.entries(input.fields).flatMap(([field, names]) => {
      const index = names.findIndex((each) => headingKey(each) === key);
      return index === -1 ? [] : { field, rank: 2 * index + (names[index] === name ? 0 : 1) };
    });
    const fileColumn = fileColumnOf(name);
    const isContent =
      (fileColumn !== undefined && fileColumn.role !== 'name') ||
      serves.some(({ field }) => ['hash', 'modified'].includes(field));
    const supplied = [
      name,
      ...serves.map(({ field }) => field).filter((field) => !ROLES.includes(field)),
    ];
    const marksObsolete = feed.obsolete !== undefined && headingKey(feed.obsolete.field) === key;
    return {
      seed: hashOfText(name.trim().toLowerCase()),
      isIgnored: isContent || ignored.has(key),
      marksObsolete,
      isVital: marksObsolete || fileColumn?.role === 'url' || supplied.some(isReleaseField),
      serves: serves.filter(({ field }) => field !== 'url' && field !== fileColumn?.role),
      fileColumn,
      fills: supplied
        .map((each) => each.toLowerCase())
        .filter((each) => placeholders.includes(each)),
    };
  }

  return (name) => {
    let meaning = meanings.get(name);
    if (meaning) return meaning;
    if (meanings.size >= MOST_MEANINGS) meanings.clear();
    meanings.set(name, (meaning = workOut(name)));
    return meaning;
  };
}

/** Moves the value at `a.b.c` up to a field of that name, where it is treated like any other. */
function flattenField(record: Metadata, dotted: string): void {
  const levels = dotted.split('.');
  const last = levels.pop() ?? '';
  const own = (value: Json | undefined, name: string): Json | undefined =>
    typeof value === 'object' && value !== null && Object.hasOwn(value, name)
      ? (value as Metadata)[name]
      : undefined;
  const parent = levels.reduce<Json | undefined>(own, record);
  const value = own(parent, last);
  if (value === undefined) return;
  record[dotted] = value;
  delete (parent as Metadata)[last];
}

/** A folder's metadata file may spell a path in several ways. */
export function keyIn({ kind }: InputFacts, written: string): string {
  if (kind !== 'folder metadata') return written;
  return written
    .replaceAll('\\', '/')
    .replace(/^\.?\//, '')
    .normalize();
}

function filePart(file: FileRecord, { source }: InputFacts): Part {
  const folder = source.mirror ? path.posix.dirname(`/${file.path}`) : undefined;
  const checksum = hashOfText(`${file.path} ${folder}`);
  return {
    key: file.path.normalize(),
    names: [path.posix.basename(file.path)],
    hashes: [file.mark],
    isObsolete: false,
    checksum: addHashes(checksum, hashOfText(file.mark + file.state)),
    fields: [{ name: 'sourcePath', value: file.path, checksum }],
    file: { ...file, folder },
  };
}
