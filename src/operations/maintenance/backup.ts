import { existsSync } from 'node:fs';
import { copyFile, mkdir, open, readdir, rename, rm } from 'node:fs/promises';
import path from 'node:path';
import { sql } from 'kysely';
import { PermanentError } from '../../platform/errors.ts';
import { tryLockFolder } from '../../platform/folder-lock.ts';
import { SECRET_FILES } from '../../platform/secrets.ts';
import { catalogFile, draftCatalogFile, urlFile, type Settings } from '../../platform/settings.ts';
import { DiskStore, syncFolder } from '../../storage/blobs/disk-store.ts';
import { Catalog, type Db } from '../../storage/catalog/catalog.ts';
import { closeCatalog, isClosed } from '../../storage/catalog/closure.ts';
import { THE_CATALOG } from '../../storage/catalog/journal.ts';
import { removeMarker } from '../../storage/catalog/markers.ts';
import { migrate } from '../../storage/catalog/migrate.ts';
import { sqliteEngine } from '../../storage/catalog/sqlite.ts';
import type { Services } from '../services.ts';
import { copyBlobs, keysNamedBy, type BlobsCopied } from './copy-blobs.ts';
import type { Copied } from './copy.ts';
import { copyTables, rebuildSearch } from './copy-tables.ts';

// Whatever the set-up, a backup is an embedded data folder. Its catalog gets its name only once
// every blob is there, and blobs are removed only after that, so the folder is whole at all times
// from its first finished backup on.

export interface Backup extends Copied {
  /** The secrets that come from the environment, and so are not in the backup. */
  secretsLeftOut: string[];
}

/** A round after the first copies only what has arrived meanwhile, so each is shorter. */
const MOST_ROUNDS = 10;

/** Only reads the installation, and takes no lock that would keep it waiting. */
export async function backUp(
  source: Services,
  folder: string,
  onBytes: (bytes: number) => void = () => {},
): Promise<Backup> {
  const place = { ...source.settings, MILLRACE_DATA: path.resolve(folder) };
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await requireOwnFolder(source, place);
  const lock = tryLockFolder(folder);
  if (!lock) throw new PermanentError(`${folder} is in use, as by another backup. Try later.`);
  try {
    const store = new DiskStore(path.join(place.MILLRACE_DATA, 'blobs'));
    const { count, unusable } = await makeDraft(source, draftCatalogFile(place), store, onBytes);
    const secretsLeftOut = await copySecrets(source.settings, folder);
    await putDraftInPlace(place);
    const assets = await withCatalog(catalogFile(place), async ({ db }) => {
      await removeUnnamed(db, store);
      const all = db.selectFrom('assets').select((eb) => eb.fn.countAll<number>().as('count'));
      return (await all.executeTakeFirstOrThrow()).count;
    });
    return { assets, blobs: count - unusable.length, lost: unusable, secretsLeftOut };
  } finally {
    lock.release();
  }
}

/** A backup replaces a catalog and removes blobs, so the folder must hold nothing else of value. */
async function requireOwnFolder({ catalog }: Services, place: Settings): Promise<void> {
  const folder = place.MILLRACE_DATA;
  const refuse = (problem: string): never => {
    throw new PermanentError(`${folder} ${problem}. Back up into an empty folder.`);
  };
  if (!existsSync(catalogFile(place))) {
    const others = (await readdir(folder)).filter((name) => !['lock', 'lost+found'].includes(name));
    if (others.length > 0 && !existsSync(draftCatalogFile(place))) refuse('holds other files');
    return;
  }
  await withCatalog(catalogFile(place), async ({ db }) => {
    if (existsSync(urlFile(place)) || !(await isClosed(db)))
      refuse('is the data folder of an installation, and no backup');
    const entries = db.selectFrom('journal').select('id').where('subject', '!=', THE_CATALOG);
    const last = await entries.orderBy('seq', 'desc').limit(1).executeTakeFirst();
    const here = catalog.db.selectFrom('journal').select('id');
    if (last && !(await here.where('id', '=', last.id).executeTakeFirst()))
      refuse('holds a backup of another installation, or of a later state of this one');
  });
}

/** If a purge destroys a blob before it is copied, the catalog is copied again, now without it. */
async function makeDraft(
  source: Services,
  draft: string,
  store: DiskStore,
  onBytes: (bytes: number) => void,
): Promise<BlobsCopied> {
  for (let round = 1; round <= MOST_ROUNDS; round++) {
    await copyCatalog(source.catalog, draft);
    const report = round === 1 ? onBytes : () => {};
    const copied = await withCatalog(draft, ({ db }) => copyBlobs(db, source.store, store, report));
    if (copied.unusable.length === 0) return copied;
    const stillNamed = await keysNamedBy(source.catalog.db);
    if (copied.unusable.every((key) => stillNamed.has(key))) return copied;
  }
  throw new PermanentError('Purges keep removing blobs. Back up again once they have finished.');
}

/** Writes the catalog as it is at one moment into a SQLite file, and closes that copy. */
async function copyCatalog(source: Catalog, draft: string): Promise<void> {
  await removeWriteAheadLog(draft);
  // The file is emptied and not removed, because it marks the folder as an unfinished backup.
  await (await open(draft, 'w', 0o600)).close();
  if (source.engine.name === 'sqlite') await sql`vacuum into ${draft}`.execute(source.db);
  await withCatalog(draft, async (copy) => {
    if (source.engine.name === 'postgres') {
      await migrate(copy);
      const oneMoment = source.db.transaction().setIsolationLevel('repeatable read');
      await oneMoment.execute((db) =>
        copy.write((to) => copyTables({ db, engine: source.engine }, to)),
      );
      await copy.write(rebuildSearch);
    }
    await removeMarker(copy.db, 'storage');
    await copy.as('backup').write(closeCatalog);
  });
}

async function copySecrets(settings: Settings, folder: string): Promise<string[]> {
  const leftOut: string[] = [];
  for (const [variable, name] of Object.entries(SECRET_FILES)) {
    const [from, to] = [path.join(settings.MILLRACE_DATA, name), path.join(folder, name)];
    if (settings[variable as keyof typeof SECRET_FILES] || !existsSync(from)) {
      leftOut.push(variable);
      continue;
    }
    await copyFile(from, `${to}.partial`);
    await syncFile(`${to}.partial`);
    await rename(`${to}.partial`, to);
  }
  return leftOut;
}

async function putDraftInPlace(place: Settings): Promise<void> {
  await syncFile(draftCatalogFile(place));
  await removeWriteAheadLog(catalogFile(place));
  await rename(draftCatalogFile(place), catalogFile(place));
  await syncFolder(place.MILLRACE_DATA);
}

/** What a purge has destroyed must not live on in the backup. */
async function removeUnnamed(db: Db, store: DiskStore): Promise<void> {
  const named = await keysNamedBy(db);
  for await (const key of store.keys()) if (!named.has(key)) await store.remove(key);
}

/** SQLite would apply a log that another file of this name has left. */
async function removeWriteAheadLog(file: string): Promise<void> {
  for (const suffix of ['-wal', '-shm', '-journal']) await rm(file + suffix, { force: true });
}

async function syncFile(file: string): Promise<void> {
  const handle = await open(file, 'r+');
  await handle.sync().finally(() => handle.close());
}

function withCatalog<Result>(
  file: string,
  use: (catalog: Catalog) => Promise<Result>,
): Promise<Result> {
  const catalog = new Catalog(sqliteEngine(file));
  return use(catalog).finally(() => catalog.close());
}
