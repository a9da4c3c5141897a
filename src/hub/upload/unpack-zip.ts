import {
  BlobReader,
  BlobWriter,
  ZipReader,
  type FileEntry,
} from '@zip.js/zip.js/lib/zip-core-native.js';
import { damagedZip, entryScreen } from '../../assets/intake/zip-rules.ts';
import { messageOf, PermanentError } from '../../platform/errors.ts';
import type { Picked } from './picked-files.ts';

/** The hub's security policy allows no worker that is made from a blob. Names are screened here. */
const OPTIONS = { useWebWorkers: false, checkCrc32: true, filenameValidation: 'tolerant' } as const;

/** Gives a ZIP's files, as if its folder had been dropped. */
export async function unpackZip({ file: zip, path: zipPath }: Picked): Promise<Picked[]> {
  const screen = entryScreen(zip.name, zip.size);
  const entries = new Map<string, FileEntry>();
  const files: Picked[] = [];
  try {
    for await (const entry of new ZipReader(new BlobReader(zip), OPTIONS).getEntriesGenerator()) {
      const path = screen({
        rawName: entry.rawFilename,
        unicodeName: entry.extraFieldUnicodePath ? entry.filename : undefined,
        bytes: entry.uncompressedSize,
        method: entry.compressionMethod,
        isEncrypted: entry.encrypted,
        externalAttributes: entry.externalFileAttributes,
      });
      if (path !== undefined && !entry.directory) entries.set(path, entry);
    }
    for (const [path, entry] of entries) {
      const name = path.slice(path.lastIndexOf('/') + 1);
      const content = await entry.getData(new BlobWriter());
      const file = new File([content], name, { lastModified: zip.lastModified });
      files.push({ file, path: `${zipPath}/${path}` });
    }
  } catch (error) {
    throw error instanceof PermanentError ? error : damagedZip(zip.name, messageOf(error));
  }
  if (files.length === 0) throw new PermanentError(`${zip.name} has no files.`);
  return files;
}
