import { hash } from 'node:crypto';
import path from 'node:path';
import type { ZipArchive, ZipMember } from '../../../assets/intake/zip-archive.ts';
import { PermanentError } from '../../../platform/errors.ts';
import { zipLocation } from '../../../processing/fetching/zip-location.ts';
import { accessOf } from '../../urls/feed-access.ts';
import { markOf, openZip, referenceTo } from '../../urls/open-zip.ts';
import type { Source } from '../config.ts';
import { folderInput } from './folder.ts';
import type { Input, Reach } from './inputs.ts';
import type { ListedFile } from './listing.ts';
import { fileInputs, formatNamedBy, type RecordFile } from './record-files.ts';
import { findSheets } from './zip-sheets.ts';

/** What comes with an export, and does not make its ZIP one of assets. */
const ACCOMPANYING = /^(read.?me|licen[cs]e)\b|\.(xsd|dtd|md5|sha\d*)$/i;

/** A ZIP is its files of records if it has nothing else, and otherwise a folder of assets. */
export async function* zipInputs(
  reach: Reach,
  source: Source,
  location: string,
): AsyncGenerator<Input> {
  const access = { ...reach, ...accessOf(reach.feed, source), encoding: source.encoding };
  const zip = await openZip(location, access, 'index');
  try {
    if (zip.members.size === 0)
      throw new PermanentError(`${zip.name} has no files, as after an export that failed.`);
    const { format, ...others } = source;
    const inner = format === 'zip' ? others : source;
    const records = recordFilesIn(zip, inner);
    for (const member of records) yield* fileInputs(reach, inner, recordFile(zip, member));
    if (records.length > 0) return;

    const { sheets, notes } = source.metadata
      ? { sheets: [], notes: [] }
      : await findSheets(reach, inner, zip);
    const taken = new Set(sheets.map(({ member }) => member));
    const list = (): Iterable<ListedFile> => filesOf(zip, location, source, taken);
    yield { ...folderInput(source, { list }), name: zip.name, notes };
    for (const { inputs } of sheets) yield* inputs();
  } finally {
    await zip.close();
  }
}

function recordFilesIn(zip: ZipArchive, { format, types, metadata }: Source): ZipMember[] {
  if (types ?? metadata) return [];
  const members = [...zip.members.values()]
    // A file such as license-dates.csv has records, which may say when assets expire.
    .filter((it) => formatNamedBy(it.path) ?? !ACCOMPANYING.test(path.posix.basename(it.path)))
    .sort((one, other) => (one.path < other.path ? -1 : 1));
  const named = members.filter((member) => formatNamedBy(member.path));
  if (format) return named.length > 0 ? named : members;
  return named.length === members.length ? named : [];
}

function recordFile(zip: ZipArchive, member: ZipMember): RecordFile {
  return {
    name: `${zip.name}/${member.path}`,
    read(consume): Promise<void> {
      const body = zip.read(member);
      return consume(body).finally(() => body.return(undefined));
    },
  };
}

function* filesOf(
  zip: ZipArchive,
  location: string,
  { encoding }: Source,
  leftOut: Set<ZipMember>,
): Generator<ListedFile> {
  const members = [...zip.members.values()];
  const index = members.map((it) => `${it.relativeOffsetOfLocalHeader} ${it.crc32} ${it.path}`);
  const place = {
    archive: referenceTo(location),
    edition: hash('sha256', index.join()).slice(0, 12),
  };
  for (const member of members) {
    if (leftOut.has(member)) continue;
    const [{ path, bytes }, mark] = [member, markOf(member)];
    yield { path, bytes, mark, location: zipLocation({ ...place, path, mark, encoding }) };
  }
}
