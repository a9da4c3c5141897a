import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { deliveryFields } from '../../../assets/intake/intake.ts';
import { readDate, type DateReading } from '../../../platform/dates.ts';
import type { Metadata } from '../../../platform/metadata.ts';
import { s3Location } from '../../../processing/fetching/locations.ts';
import {
  isOnServer,
  levelsOf,
  locationBelow,
} from '../../../processing/fetching/servers/addresses.ts';
import type { Feed } from '../config.ts';
import type { Attachment } from './file-columns.ts';
import type { RecordHashes } from './known.ts';
import { withoutQuery, type Part } from './parts.ts';
import { addHashes, hashOfMark, hashOfText } from './record-hash.ts';
import type { FileState } from './replaced-files.ts';

const BEFORE_ATTACHMENT = ' attachment ';
const BEFORE_MARK = ' file ';

/** An asset as all of a feed's inputs together describe it. */
export interface Merged {
  url: string | undefined;
  sidecarUrl: string | undefined;
  name: string | undefined;
  /** The record has one name for several files, so only one of them can take it. */
  sharesName: boolean;
  attachment: Attachment | undefined;
  folder: string | undefined;
  metadata: Metadata;
  isObsolete: boolean;
  /** The asset's file may still be arriving. */
  isWaiting: boolean;
  /** Set if the file itself shows whether it has changed, since the record has no hash for it. */
  fileState: FileState | undefined;
  hasHash: boolean;
  hashes: RecordHashes;
  fault: string | undefined;
}

/**
 * Gives an asset for each of the record's URLs. On a conflict the first part wins. A blank counts
 * as missing, so it never overrides a value.
 */
export function mergeParts(
  parts: Part[],
  feed: Feed,
  dates: DateReading,
  seed: number,
  files = new Map<string, FileState>(),
): Merged[] {
  const first = <Key extends keyof Part>(key: Key): Part[Key] | undefined =>
    parts.find((part) => part[key] !== undefined)?.[key];
  const fields = new Map<string, Part['fields'][number]>();
  for (const field of parts.flatMap((part) => part.fields)) {
    const name = field.name.toLowerCase();
    if (!fields.has(name)) fields.set(name, field);
  }
  const shared = Object.fromEntries([...fields.values()].map(({ name, value }) => [name, value]));
  const sharedHash = [...fields.values()].map(({ checksum }) => checksum).reduce(addHashes, 0);
  const positionField = fields.has('position') ? 'urlPosition' : 'position';

  const [file, urlField, modified] = [first('file'), first('urlField'), first('modified')];
  const [names = [], hashes] = [first('names'), first('hashes')];
  const urls = (!file && first('urls')) || [undefined];
  const attachments = file ? undefined : first('attachments');
  const isObsolete = parts.some((part) => part.isObsolete);
  const isSeveral = urls.length > 1;
  const read = modified === undefined ? undefined : readDate(modified, dates);
  const modifiedAt = read && 'date' in read ? read.date.toISOString() : null;
  const dateFault =
    read && 'problem' in read
      ? `${read.problem}${read.isAmbiguous ? ', or set dateOrder to dmy or mdy' : ''}`
      : undefined;

  const marks = [...files].map(([location, { mark }]) => hashOfMark(location, mark));
  const rawRecordHash = [...parts.map(({ checksum }) => checksum), ...marks].reduce(
    addHashes,
    seed,
  );

  return urls.map((written, index) => {
    const url = file?.url ?? (written === undefined ? undefined : resolve(written, feed.files));
    const metadata = { ...shared };
    // The URL is kept without the query and credentials that would give access to the file.
    if (urlField && written)
      metadata[urlField] = written.replace(/[?#].*/s, '').replace(/\/\/[^/]*@/, '//');
    if (isSeveral) metadata[positionField] = index + 1;
    const faults = [
      first('fault'),
      dateFault,
      written && !url
        ? "its URL is not http or https, nor a path inside the feed's `files`"
        : undefined,
      deliveryFields.metadata
        .safeParse(metadata)
        .error?.issues.map(({ message }) => `it ${message}`)[0],
    ];
    const hash = hashAt(hashes, index);
    const fileState = hash === undefined ? files.get(url ?? '') : undefined;
    const attachment = attachments?.[index];
    const revision =
      (hash ?? `${modifiedAt} ${hashOfText(withoutQuery(url ?? '', modified))}`) +
      (attachment?.id ? BEFORE_ATTACHMENT + hashOfText(attachment.id) : '');
    return {
      url,
      sidecarUrl: file?.sidecarUrl ?? undefined,
      name: usableName(names[names.length > 1 ? index : 0]),
      sharesName: names.length < urls.length,
      attachment: attachment && { ...attachment, name: usableName(attachment.name) },
      folder: file?.folder,
      metadata,
      isObsolete,
      isWaiting: file?.state === 'waiting' || (fileState?.isArriving === 1 && !isObsolete),
      fileState,
      hasHash: hash !== undefined,
      hashes: {
        rawRecordHash,
        metadataHash: isSeveral
          ? addHashes(sharedHash, hashOfText(`position ${index}`))
          : sharedHash,
        contentRevision: fileState?.mark ? revision + BEFORE_MARK + fileState.mark : revision,
        modifiedAt,
      },
      fault: faults.find((fault) => fault !== undefined),
    };
  });
}

function usableName(name: string | undefined): string | undefined {
  return name?.replace(/\p{Cc}/gu, ' ').slice(-1000);
}

/** A record has a hash for each URL, or one for them all. */
export function hashAt(hashes: Part['hashes'] = [], index: number): string | undefined {
  return hashes[hashes.length > 1 ? index : 0];
}

/**
 * Separates what the record says of a file with no hash from the mark that the file had. The first
 * includes the hash of its attachment's id, if it has one.
 */
export function splitRevision({ contentRevision }: Pick<RecordHashes, 'contentRevision'>): {
  record?: string;
  attachment?: string;
  mark?: string;
} {
  const [record, mark] = contentRevision?.split(BEFORE_MARK) ?? [];
  return { record, attachment: record?.split(BEFORE_ATTACHMENT)[1], mark };
}

export function withoutAttachment({
  contentRevision,
}: Pick<RecordHashes, 'contentRevision'>): string | undefined {
  return contentRevision?.split(BEFORE_ATTACHMENT)[0];
}

/** Whether the URL is all that suggests a new file: there is no hash, and no new date, attachment or mark. */
export function differInUrlAlone(...both: [RecordHashes, RecordHashes]): boolean {
  const [one, other] = both.map((it) => it.contentRevision?.replace(/^(null|\S+Z) \d+/, '$1'));
  return one === other && both[0].contentRevision !== both[1].contentRevision;
}

/**
 * Resolves a record's URL. It may be any web address, but any other file must be under the feed's
 * `files`.
 */
export function resolve(written: string, base: string | undefined): string | undefined {
  if (/^https?:\/\//i.test(written))
    return URL.canParse(written) ? new URL(written).href : undefined;
  if (base === undefined) return undefined;
  if (/^https?:/.test(base)) {
    const url = URL.canParse(written, base)
      ? new URL(written, base.replace(/\/?$/, '/'))
      : undefined;
    return url?.protocol.startsWith('http') ? url.href : undefined;
  }
  const relative = belowBase(written, base) ?? written;
  const levels = relative.split(/[/\\]/).filter((level) => level !== '' && level !== '.');
  if (levels.includes('..') || /^\w+:/.test(relative)) return undefined;
  if (isOnServer(base)) return locationBelow(base, ...levels);
  if (!base.startsWith('s3:')) return pathToFileURL(path.join(base, ...levels)).href;
  const [bucket = '', ...prefix] = base.slice('s3://'.length).split('/').filter(Boolean);
  return s3Location(bucket, [...prefix, ...levels].join('/'));
}

/** The rest of a full URL that leads into a bucket prefix, or into a folder on a server. */
function belowBase(written: string, base: string): string | undefined {
  if (base.startsWith('s3:'))
    return written.startsWith(base.replace(/\/?$/, '/')) ? written.slice(base.length) : undefined;
  if (!isOnServer(base) || !isOnServer(written) || !URL.canParse(written)) return undefined;
  const isInside = locationBelow(written).startsWith(locationBelow(base).replace(/\/?$/, '/'));
  return isInside ? levelsOf(written).slice(levelsOf(base).length).join('/') : undefined;
}
