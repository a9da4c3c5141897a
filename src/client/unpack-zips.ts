import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { ZipArchive } from '../assets/intake/zip-archive.ts';
import { isZipName } from '../assets/intake/zip-rules.ts';
import { pairSidecars } from '../assets/metadata/sidecars.ts';
import { rangesOfFile } from '../platform/byte-ranges.ts';
import type { FileWithSidecar, LocalFile } from './local-files.ts';

/** Puts each ZIP's files in its place in the list. A ZIP that is inside another stays whole. */
export async function unpackZips(
  files: FileWithSidecar[],
  folder: string,
): Promise<FileWithSidecar[]> {
  const lists: FileWithSidecar[][] = [];
  for (const group of files)
    lists.push(isZipName(group[0].path) ? await unpack(group[0].path, folder) : [group]);
  return lists.flat();
}

async function unpack(file: string, folder: string): Promise<FileWithSidecar[]> {
  const zip = await ZipArchive.open(await rangesOfFile(file), file);
  const files: Required<LocalFile>[] = [];
  try {
    for (const member of zip.members.values()) {
      // No name in the ZIP reaches the disk, where it could be too long, forbidden or another's twin.
      const copy = path.join(folder, randomUUID());
      await writeFile(copy, zip.read(member));
      files.push({ path: copy, bytes: member.bytes, label: `${file}/${member.path}` });
    }
  } finally {
    await zip.close();
  }
  return pairSidecars(files, ({ label }) => label).map(({ file, sidecar }) =>
    sidecar?.bytes ? [file, sidecar] : [file],
  );
}
