import { randomUUID } from 'node:crypto';
import { constants, createReadStream, createWriteStream } from 'node:fs';
import {
  access,
  link,
  mkdir,
  opendir,
  readdir,
  realpath,
  rename,
  rm,
  rmdir,
} from 'node:fs/promises';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { digestOf } from '../../../platform/digest.ts';
import { codeOf, messageOf, PermanentError, UnreachableError } from '../../../platform/errors.ts';
import { syncFolder } from '../../../storage/blobs/disk-store.ts';
import { A_FOLDER, type Tree } from './file-tree.ts';

/** Files are written here and then renamed, which is atomic only within one file system. */
const STAGING = '.millrace-staging';

/**
 * If the root folder is writable, these errors concern a single path, and retrying will not help.
 */
const ABOUT_A_PATH = ['EACCES', 'EEXIST', 'EINVAL', 'ELOOP', 'ENAMETOOLONG', 'ENOTDIR', 'EPERM'];

const isWritable = (folder: string): Promise<boolean> =>
  access(`${folder}/.`, constants.W_OK).then(
    () => true,
    () => false,
  );

/** The real path of a folder's staging folder, which it has once Millrace has published there. */
export function stagingFolderIn(root: string): Promise<string | undefined> {
  return realpath(path.join(root, STAGING)).catch(() => undefined);
}

export function folderTree(root: string): Tree {
  const staging = path.join(root, STAGING);

  /** Treats a full, read-only or unmounted folder as an outage, and not as the asset's failure. */
  async function onDisk<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (cause) {
      // A blob storage outage also surfaces here, because the file is read from storage.
      if (cause instanceof UnreachableError || !/^E[A-Z]+$/.test(codeOf(cause) ?? '')) throw cause;
      const isHere = (cause as NodeJS.ErrnoException).path?.startsWith(path.join(root, path.sep));
      if (isHere && ABOUT_A_PATH.includes(codeOf(cause) ?? '') && (await isWritable(root))) {
        const remedy = 'Clear the way, then run `millrace publish`.';
        throw new PermanentError(`${messageOf(cause)}. ${remedy}`, { cause });
      }
      throw new UnreachableError(`The folder '${root}' cannot be used: ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  async function* pathsBelow(folder: string, beginning: string): AsyncGenerator<string> {
    const entries = await opendir(path.join(root, folder)).catch((error: unknown) => {
      // The folder does not exist yet, was just removed, or is unreadable, like lost+found.
      if (['ENOENT', 'EACCES'].includes(codeOf(error) ?? '')) return [];
      throw error;
    });
    for await (const entry of entries) {
      const at = `${folder}/${entry.name}`;
      if (!at.startsWith(beginning)) continue;
      if (entry.isFile()) yield at;
      else if (entry.isDirectory() && entry.name !== STAGING) yield* pathsBelow(at, beginning);
    }
  }

  return {
    paths: (beginning = '/') => pathsBelow(beginning.replace(/\/[^/]*$/, ''), beginning),

    startOf: (at, bytes) =>
      text(createReadStream(path.join(root, at), { end: bytes - 1 })).catch(() => undefined),

    // Without this check, an empty mount point would look as if every file had been removed.
    async requirePresent(hasPublished): Promise<void> {
      if ((await isWritable(staging)) || !(await hasPublished())) return;
      throw new UnreachableError(
        `The folder '${staging}' is missing or read-only. Mount the folder, or create that if the folder is new.`,
      );
    },

    hashAt: (at) =>
      onDisk(async () => {
        try {
          return await digestOf('sha256', createReadStream(path.join(root, at)));
        } catch (error) {
          if (codeOf(error) === 'ENOENT') return undefined;
          if (codeOf(error) === 'EISDIR') return A_FOLDER;
          throw error;
        }
      }),

    write: (file, replace, publishing) =>
      onDisk(async () => {
        const draft = path.join(staging, `${publishing.assetId}.${randomUUID()}`);
        const destination = path.join(root, file.path);
        await mkdir(staging, { recursive: true });
        try {
          const { signal } = publishing;
          await pipeline(await file.open(), createWriteStream(draft, { flush: true }), { signal });
          await publishing.requireCurrent();
          await mkdir(path.dirname(destination), { recursive: true });
          // A hard link, unlike a rename, never overwrites. Some network file systems have no
          // links.
          if (replace || !(await linked(draft, destination))) await rename(draft, destination);
          await syncFolder(path.dirname(destination));
        } finally {
          await rm(draft, { force: true });
        }
      }),

    remove: (at) =>
      onDisk(async () => {
        await rm(path.join(root, at), { force: true });
        // Remove parent folders that are now empty. `rmdir` fails harmlessly on the others.
        for (
          let folder = path.posix.dirname(at);
          folder !== '/';
          folder = path.posix.dirname(folder)
        ) {
          await rmdir(path.join(root, folder)).catch(() => {});
        }
      }),

    async tidy(assetId): Promise<void> {
      const drafts = await readdir(staging).catch(() => []);
      for (const name of drafts.filter((each) => each.startsWith(assetId))) {
        await rm(path.join(staging, name), { force: true });
      }
    },
  };
}

async function linked(from: string, to: string): Promise<boolean> {
  try {
    await link(from, to);
    return true;
  } catch (error) {
    if (['EPERM', 'ENOTSUP', 'ENOSYS'].includes(codeOf(error) ?? '')) return false;
    throw error;
  }
}
