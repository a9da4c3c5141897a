import { readdir, realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { isJunkFile } from '../assets/intake/junk-files.ts';
import { isSidecarName, pairSidecars } from '../assets/metadata/sidecars.ts';
import { PermanentError, whyUnreadable } from '../platform/errors.ts';

export interface LocalFile {
  path: string;
  bytes: number;
  /** What the user knows it as, if `path` is a temporary file. */
  label?: string;
}

export function nameOf(file: LocalFile): string {
  return path.basename(file.label ?? file.path);
}

/** A file, and its XMP sidecar if it has one. They travel in one request. */
export type FileWithSidecar = [file: LocalFile, ...sidecar: LocalFile[]];

/** The files named, and those in the folders named, at any depth. Each is listed once. */
export async function listFiles(paths: string[]): Promise<FileWithSidecar[]> {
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
      if (!isJunkFile(name)) await visit(path.join(entry, name));
    }
  }

  try {
    for (const entry of paths) await visit(entry);
  } catch (error) {
    const where = (error as NodeJS.ErrnoException).path;
    throw new PermanentError(`${where} ${whyUnreadable(error)}. Nothing was uploaded.`);
  }
  return withSidecars(files);
}

export async function fileWithSidecar(file: string): Promise<FileWithSidecar> {
  const isFolder = (await stat(file).catch(() => undefined))?.isDirectory();
  const [found] = isFolder ? [] : await listFiles([file]);
  if (!found) throw new PermanentError(`${file} is not a file.`);
  return found;
}

/** Adds each photo's sidecar from the same folder, even if the sidecar was not listed. */
async function withSidecars(files: LocalFile[]): Promise<FileWithSidecar[]> {
  const named = new Set(files);
  const listed = new Set(files.map((file) => path.resolve(file.path)));
  const beside: LocalFile[] = [];
  for (const folder of new Set(files.map((file) => path.dirname(file.path)))) {
    for (const name of await readdir(folder).catch(() => [])) {
      const entry = path.join(folder, name);
      if (!isSidecarName(name) || listed.has(path.resolve(entry))) continue;
      const stats = await stat(entry).catch(() => undefined);
      if (stats?.isFile()) beside.push({ path: entry, bytes: stats.size });
    }
  }
  return pairSidecars([...files, ...beside], (file) => path.resolve(file.path))
    .filter(({ file }) => named.has(file))
    .map(({ file, sidecar }) => (sidecar?.bytes ? [file, sidecar] : [file]));
}
