import { existsSync } from 'node:fs';
import { mkdir, rename, rm, statfs } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../../../platform/errors.ts';
import { tryLockFolder } from '../../../../platform/folder-lock.ts';
import { hashFiles } from '../hash-files.ts';
import { percentReporter, type Report } from '../progress.ts';
import { convert, SOURCE_FILES } from './convert.ts';
import { bytesIn, download } from './download.ts';
import type { Release } from './releases.ts';

/** Raise this when a change to the conversion changes the files that it writes. */
const FORMAT = 1;

/** The extra disk space that conversion needs, as a fraction of the download's size. */
const ROOM_FOR_CONVERTING = 0.35;

const LOCK_RETRY_MS = 500;

interface Places {
  hub: string;
  cache: string;
}

/** Converts a folder of the original files into the cache, on first use. */
export async function prepareFolder(original: string, cache: string): Promise<string> {
  const hash = await hashFiles(SOURCE_FILES.map((name) => path.join(original, name)));
  return makeOnce(path.join(cache, '.converted', hash), {
    make: (into) => convert(original, into),
    whileWaiting: () => {},
  });
}

/** Downloads a release and converts it. Only the result is kept. */
export function prepareRelease(
  model: string,
  { revision, files }: Release,
  { hub, cache }: Places,
  report: Report,
): Promise<string> {
  const folder = path.join(cache, model, revision);
  const downloads = path.join(folder, 'download');
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const reportShare = percentReporter(report, 'downloading');

  async function make(into: string): Promise<void> {
    await mkdir(downloads, { recursive: true });
    await requireRoom(cache, total * (1 + ROOM_FOR_CONVERTING) - bytesIn(downloads, files));
    for (const file of files) {
      const others = bytesIn(downloads, files) - bytesIn(downloads, [file]);
      await download(`${hub}/${model}/resolve/${revision}`, file, downloads, (bytes) =>
        reportShare((others + bytes) / total),
      );
    }
    report('being set up');
    await convert(downloads, into);
  }

  return makeOnce(folder, {
    make,
    whileWaiting: () => reportShare(bytesIn(downloads, files) / total),
    scratch: downloads,
  });
}

interface Preparation {
  make: (into: string) => Promise<void>;
  /** Called now and then while another process is making it. */
  whileWaiting: () => void;
  /** A folder that is kept for a retry, and deleted once the model is ready. */
  scratch?: string;
}

/**
 * One process builds the model while the others wait. It is renamed into place, so no one sees a
 * partial model.
 */
async function makeOnce(
  folder: string,
  { make, whileWaiting, scratch }: Preparation,
): Promise<string> {
  const [made, partial] = [path.join(folder, `onnx-${FORMAT}`), path.join(folder, 'partial')];
  const remove = async (leftover?: string): Promise<void> => {
    if (leftover && existsSync(leftover)) await rm(leftover, { recursive: true, force: true });
  };
  while (!existsSync(made)) {
    await mkdir(folder, { recursive: true });
    const lock = tryLockFolder(folder);
    if (!lock) {
      whileWaiting();
      await sleep(LOCK_RETRY_MS);
      continue;
    }
    try {
      if (existsSync(made)) break;
      await make(partial);
      await rename(partial, made);
    } catch (error) {
      await remove(partial);
      // On a full disk, delete the download too. The catalog may share the disk and needs the space
      // more.
      if (codeOf(error) === 'ENOSPC') await remove(scratch);
      throw error;
    } finally {
      lock.release();
    }
  }
  await remove(scratch);
  return made;
}

async function requireRoom(folder: string, bytes: number): Promise<void> {
  const { bavail, bsize } = await statfs(folder);
  if (bavail * bsize >= bytes) return;
  const message = `it needs ${Math.ceil(bytes / 1e6)} MB of free space in ${folder}`;
  throw Object.assign(new Error(message), { code: 'ENOSPC' });
}
