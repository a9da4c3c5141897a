import { randomUUID } from 'node:crypto';
import path from 'node:path';
import type { Catalog } from '../catalog/catalog.ts';
import { readMarker, writeMarker } from '../catalog/markers.ts';
import type { Config } from '../config/schema.ts';
import { generatedOnce } from '../config/secrets.ts';
import type { Settings } from '../config/settings.ts';
import { PermanentError } from '../errors.ts';
import { openScratch } from '../scratch.ts';
import type { BlobStore } from './blob-store.ts';
import { DiskStore } from './disk-store.ts';
import { FileCache } from './file-cache.ts';

export async function openStore(settings: Settings, config: Config): Promise<BlobStore> {
  const { MILLRACE_DATA: folder, MILLRACE_STORAGE: url } = settings;
  if (!url) return new DiskStore(path.join(folder, 'blobs'));
  // The AWS SDK takes a while to load, and most installations never need it.
  const { S3Store } = await import('./s3-store.ts');
  const { s3PlaceOf } = await import('./s3-client.ts');
  const cache = new FileCache(await openScratch(path.join(folder, 'tmp')), config.limits.blobCache);
  return new S3Store(s3PlaceOf(url), cache, config.limits.fileSize);
}

/**
 * Processes that share a Postgres catalog must share its blobs too. One that kept them on a disk of
 * its own would accept files that no other could read, and that would vanish with it.
 */
export async function requireSharedStore(catalog: Catalog, settings: Settings): Promise<void> {
  const own = settings.MILLRACE_STORAGE
    ? 's3'
    : await generatedOnce(path.join(settings.MILLRACE_DATA, 'blobs'), '.id', randomUUID());
  await catalog.write(async ({ db, engine }) => {
    await engine.lock(db, 'storage');
    const agreed = await readMarker(db, 'storage');
    if (agreed === undefined) return writeMarker(db, 'storage', own);
    if (agreed === own) return;
    throw new PermanentError(
      agreed === 's3'
        ? "This catalog's blobs are in S3. Set MILLRACE_STORAGE as the other processes have it."
        : "This catalog's blobs are in another data folder. Set MILLRACE_DATA to that one, and " +
            'leave MILLRACE_STORAGE unset. To run on several machines, start with both set.',
    );
  });
}
