import { readdir, realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { codeOf, PermanentError } from '../errors.ts';

export interface LocalFile {
  path: string;
  bytes: number;
}

/** What operating systems leave in folders, and nobody means to upload. */
const LITTER = /^(\..*|thumbs\.db|desktop\.ini|__MACOSX|Icon\r)$/i;

/** The files named, and those in the folders named, at any depth. Each is listed once. */
export async function listFiles(paths: string[]): Promise<LocalFile[]> {
  const files: LocalFile[] = [];
  const seen = new Set<string>();

  async function visit(entry: string): Promise<void> {
    const stats = await stat(entry);
    // A linked folder may lead back to one above it.
    const identity = stats.isDirectory() ? await realpath(entry) : path.resolve(entry);
    if (seen.has(identity)) return;
    seen.add(identity);
    if (stats.isFile()) files.push({ path: entry, bytes: stats.size });
    if (!stats.isDirectory()) return;
    for (const name of (await readdir(entry)).sort()) {
      if (!LITTER.test(name)) await visit(path.join(entry, name));
    }
  }

  try {
    for (const entry of paths) await visit(entry);
  } catch (error) {
    const where = (error as NodeJS.ErrnoException).path;
    const why = codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${codeOf(error)})`;
    throw new PermanentError(`${where} ${why}. Nothing was uploaded.`);
  }
  return files;
}
