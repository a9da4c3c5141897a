import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { ZipArchive, ZipMember } from '../../../assets/intake/zip-archive.ts';
import { noHeader } from '../../../platform/csv/read-csv.ts';
import { messageOf } from '../../../platform/errors.ts';
import type { Metadata } from '../../../platform/metadata.ts';
import { forLaterReading } from '../../../platform/streams.ts';
import type { Source } from '../config.ts';
import { keyColumn } from './csv.ts';
import type { RawRecord } from './format.ts';
import type { Input, Reach } from './inputs.ts';
import { fileInputs, PATH_COLUMNS, type RecordFile } from './record-files.ts';

// A sheet in a ZIP is metadata if its rows name the ZIP's files. Otherwise it is one of those files.

/** With one of these columns a row is about a product, and any of its cells may name a file. */
const PRODUCT_COLUMNS = ['id', 'key', 'sku', 'gtin', 'ean', 'url', 'image', 'photo', 'title'];

const KEY = 'sourcePath';

const AMBIGUOUS = 'it has a name that fits several files in the ZIP. Write the folder too';
/** A name that fits this many files is not looked into further, and puts in doubt all that have no row. */
const MOST_MEANT = 20;

interface Sheet {
  member: ZipMember;
  inputs: () => AsyncGenerator<Input>;
}

/** Gives the paths of the files that a cell may mean. */
type Finder = (written: string) => string[];

export async function findSheets(
  reach: Reach,
  source: Source,
  zip: ZipArchive,
): Promise<{ sheets: Sheet[]; notes: string[] }> {
  const [sheets, others]: [Sheet[], string[]] = [[], []];
  const { key, url } = { ...reach.feed.fields, ...source.fields };
  const columns = new Set([key ?? [], url ?? [], PATH_COLUMNS, PRODUCT_COLUMNS].flat());
  const finderFor = findersIn(zip);
  for (const member of uppermostSheetsOf(zip)) {
    const copy = path.join(reach.scratch, randomUUID());
    await writeFile(copy, zip.read(member));
    const name = `${zip.name}/${member.path}`;
    const file: RecordFile = {
      name,
      read: (consume) => consume(forLaterReading(createReadStream(copy))),
    };
    const find = finderFor(member);
    const readBy = (column: string): AsyncGenerator<Input> =>
      sheetInputs(reach, source, file, column, find);

    const column = await firstThat(columns, (each) => namesFiles(readBy(each), each));
    if (column !== undefined) sheets.push({ member, inputs: () => readBy(column) });
    else others.push(name);
  }
  return { sheets, notes: others.length > 0 ? [takenAsAssets(others)] : [] };
}

function takenAsAssets([first, ...more]: string[]): string {
  return (
    `${first} is taken as an asset, since no row of it was seen to name a file in the ZIP. ` +
    (more.length > 0 ? `Other such sheets: ${more.length}. ` : '') +
    'If it is metadata, set `fields.key` to the column that names the files. If it lists URLs, set `format`.'
  );
}

async function firstThat<Item>(
  items: Iterable<Item>,
  passes: (item: Item) => Promise<boolean>,
): Promise<Item | undefined> {
  for (const item of items) if (await passes(item)) return item;
  return undefined;
}

function uppermostSheetsOf({ members }: ZipArchive): ZipMember[] {
  const sheets = [...members.values()].filter((member) =>
    /\.(csv|tsv|xls[xm])$/i.test(member.path),
  );
  const depthOf = (member: ZipMember): number => member.path.split('/').length;
  const least = sheets.reduce((depth, sheet) => Math.min(depth, depthOf(sheet)), Infinity);
  return sheets.filter((sheet) => depthOf(sheet) === least);
}

/**
 * A sheet that cannot be read is an error, since it may hold embargoes. One with no rows counts as
 * metadata, so that the import is held for having lost them.
 */
async function namesFiles(inputs: AsyncIterable<Input>, column: string): Promise<boolean> {
  let [rows, naming] = [0, 0];
  try {
    for await (const { read } of inputs) {
      await read((record) => {
        rows++;
        if ('value' in record || record.fault === AMBIGUOUS) naming++;
      });
    }
  } catch (error) {
    if (messageOf(error).includes(noHeader(keyColumn({ keyNames: [column] })))) return false;
    throw error;
  }
  return naming > 0 || rows === 0;
}

async function* sheetInputs(
  reach: Reach,
  source: Source,
  file: RecordFile,
  column: string,
  find: Finder,
): AsyncGenerator<Input> {
  const keyed = { ...source, fields: { ...source.fields, key: column } };
  for await (const input of fileInputs(reach, keyed, file, 'folder metadata')) {
    yield {
      ...input,
      fields: { ...input.fields, key: [KEY] },
      read: (take) => input.read((row) => recordsOf(row, column, find).forEach(take)),
    };
  }
}

/** A record for each file that a row names. */
function recordsOf(row: RawRecord, column: string, find: Finder): RawRecord[] {
  const { position } = row;
  if ('fault' in row) {
    const possibleKeys = row.possibleKeys?.flatMap(find);
    return [{ ...row, possibleKeys: possibleKeys?.length ? possibleKeys : undefined }];
  }
  const named: string[][] = [];
  const others: Metadata = Object.create(null) as Metadata;
  for (const [heading, cell] of Object.entries(row.value as Record<string, string>)) {
    const mayName = heading === column || !PATH_COLUMNS.includes(column);
    const found = mayName ? filesNamedIn(cell, find) : [];
    if (found.length === 0) others[heading] = cell;
    named.push(...found);
  }
  if (named.length === 0)
    return [{ position, fault: 'it names no file in the ZIP', possibleKeys: [] }];
  const files = new Set(named.filter(({ length }) => length === 1).flat());
  const doubtful = named.filter(({ length }) => length > 1).flat();
  const possibleKeys = doubtful.length < MOST_MEANT ? doubtful : undefined;
  return [
    ...[...files].map((file) => ({ position, value: { ...others, [KEY]: file } })),
    ...(doubtful.length > 0 ? [{ position, fault: AMBIGUOUS, possibleKeys }] : []),
  ];
}

/** For each name in a cell, the files that it may mean. */
function filesNamedIn(cell: string, find: Finder): string[][] {
  const whole = find(cell);
  const each = whole.length > 0 ? [whole] : cell.split(/[|,;\n]/).map(find);
  return each.filter(({ length }) => length > 0);
}

/** A path may start at the sheet or at the top, in any case. A name is enough if only one file has it. */
function findersIn({ members }: ZipArchive): (sheet: ZipMember) => Finder {
  const byPath = new Map<string, string>();
  const byName = new Map<string, string[]>();
  for (const member of members.values()) {
    const lower = member.path.toLowerCase();
    const name = path.posix.basename(lower);
    byPath.set(lower, member.path);
    if (!byName.get(name)?.push(member.path)) byName.set(name, [member.path]);
  }
  return (sheet) => (written) => {
    const given = written.trim().replaceAll('\\', '/').normalize();
    if (given === '' || given.length > 1000) return [];
    const paths = [path.posix.dirname(sheet.path), '.'].map((it) => path.posix.join(it, given));
    const found =
      paths.find((each) => members.has(each)) ??
      paths.map((each) => byPath.get(each.toLowerCase())).find(Boolean);
    const meant = found === undefined ? (byName.get(given.toLowerCase()) ?? []) : [found];
    return meant.slice(0, MOST_MEANT).filter((each) => each !== sheet.path);
  };
}
