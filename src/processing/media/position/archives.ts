import { createReadStream, createWriteStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { pipeline as chain, type Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { openPromise, type Entry, type ZipFile as ZipReader } from 'yauzl';
import { ZipFile } from 'yazl';
import { messageOf } from '../../../platform/errors.ts';
import { NotCleanError } from './carrier.ts';

export interface Members {
  /** Writes a member to a new file, and returns that file's path. */
  unpack: (content: Readable) => Promise<string>;
  /** Returns the path of a copy without positions, or `file` if it has none. */
  clean: (file: string, name: string) => Promise<string>;
}

/**
 * Cleans each member of a ZIP, which Office, OpenDocument, iWork and EPUB files all are. Returns
 * `file` if no member has a position, and otherwise `copy`.
 */
export async function cleanZip(file: string, copy: string, members: Members): Promise<string> {
  const zip = await openPromise(file, { autoClose: false }).catch(unreadable);
  try {
    const entries = await entriesOf(zip).catch(unreadable);
    if (entries.some((entry) => entry.isEncrypted()))
      throw NotCleanError.unreadable('it is encrypted');
    const replaced = new Map<Entry, string>();
    for (const entry of entries) {
      const member = await zip.openReadStreamPromise(entry).then(members.unpack).catch(unreadable);
      const cleaned = await members.clean(member, entry.fileName);
      if (cleaned !== member) replaced.set(entry, cleaned);
      await rm(member);
    }
    if (replaced.size === 0) return file;
    await pipeline(repacked(zip, entries, replaced), createWriteStream(copy));
    return copy;
  } finally {
    zip.close();
  }
}

async function entriesOf(zip: ZipReader): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const entry of zip.eachEntry()) entries.push(entry);
  return entries;
}

function repacked(zip: ZipReader, entries: Entry[], replaced: Map<Entry, string>): Readable {
  const packer = new ZipFile();
  const output = packer.outputStream as Readable;
  const fail = (error: Error): void => void output.destroy(error);
  packer.on('error', fail);
  async function addAll(): Promise<void> {
    for (const entry of entries) {
      const [name, cleaned] = [entry.fileName, replaced.get(entry)];
      const mode = entry.externalFileAttributes >>> 16 || undefined;
      const options = { mtime: entry.getLastModDate(), forceDosTimestamp: true, mode };
      if (name.endsWith('/')) packer.addEmptyDirectory(name, options);
      else if (cleaned) packer.addFile(cleaned, name, options);
      else if (name === 'mimetype' && entry.uncompressedSize < 1000) {
        // OpenDocument and EPUB readers look for this text at a fixed offset.
        const text = await buffer(await zip.openReadStreamPromise(entry));
        packer.addBuffer(text, name, { ...options, compress: false });
      } else {
        packer.addReadStreamLazy(name, { ...options, size: entry.uncompressedSize }, (provide) => {
          zip
            .openReadStreamPromise(entry)
            .then((content) => provide(null, content.on('error', fail)), fail);
        });
      }
    }
    packer.end();
  }
  addAll().catch(fail);
  return output;
}

/** The same for gzip, as in `.svgz` and `.tar.gz`. */
export async function cleanGzip(file: string, copy: string, members: Members): Promise<string> {
  const content = chain(createReadStream(file), createGunzip(), () => {});
  const member = await members.unpack(content).catch(unreadable);
  const cleaned = await members.clean(member, '');
  if (cleaned === member) return file;
  await pipeline(createReadStream(cleaned), createGzip(), createWriteStream(copy));
  return copy;
}

/** The unpacking libraries report a damaged archive with a plain error, or with one of zlib's. */
function unreadable(error: unknown): never {
  const { name, code = 'Z_' } = error as NodeJS.ErrnoException;
  if (name !== 'Error' || !code.startsWith('Z_')) throw error;
  throw NotCleanError.unreadable(`it could not be unpacked (${messageOf(error)})`);
}
