import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { Caller } from '../assets/access/caller.ts';
import { folderIdAt, isAtOrBelow } from '../assets/filing/folders.ts';
import { folderPath } from '../assets/filing/names.ts';
import { isInside } from '../assets/metadata/places.ts';
import { findAssets } from '../assets/search/find-assets.ts';
import type { AssetView } from '../assets/views/asset-schema.ts';
import { describeAssets } from '../assets/views/describe-assets.ts';
import type { Catalog, Db } from '../storage/catalog/catalog.ts';
import type { Services } from './services.ts';

/**
 * Most folders are not stored, so a listing is built from the assets below the folder. It reads at most
 * this many, newest first.
 */
const MOST_READ = 10_000;

export interface Listing {
  folders: string[];
  assets: AssetView[];
  isCapped: boolean;
}

/**
 * Lists the direct children of a folder that the caller may see. Returns undefined if there is no
 * such folder.
 */
export async function listFolder(
  services: Services,
  caller: Caller,
  written: string,
): Promise<Listing | undefined> {
  const { catalog } = services;
  const folder = folderPath(written);
  const start = folder.replace(/\/?$/, '/');
  const childOf = (below: string): string => below.slice(start.length).split('/')[0] ?? '';

  const created = await catalog.db
    .selectFrom('folders')
    .select('path')
    .where('isListed', '=', 1)
    .execute();
  const visible = created.map(({ path }) => path).filter((each) => isInside(caller.folders, each));
  const folders = new Set(visible.filter((each) => each.startsWith(start)).map(childOf));
  const assets: AssetView[] = [];
  let cursor: string | undefined;
  let read = 0;
  do {
    const page = await findAssets(catalog, { folder }, { limit: 200, cursor, countTo: 0 }, caller);
    for (const asset of await describeAssets(services, page.assets, caller)) {
      if (asset.path === null) continue;
      if (path.posix.dirname(asset.path) === folder) assets.push(asset);
      else folders.add(childOf(asset.path));
    }
    read += page.assets.length;
    cursor = page.next ?? undefined;
    await setImmediate();
  } while (cursor !== undefined && read < MOST_READ);

  const exists = folder === '/' || visible.includes(folder) || folders.size + assets.length > 0;
  return exists
    ? { folders: [...folders].sort(), assets: assets.reverse(), isCapped: cursor !== undefined }
    : undefined;
}

/** Returns true if the folder is new. */
export function addFolder(catalog: Catalog, path: string): Promise<boolean> {
  return catalog.write(async (tx) => {
    const id = await folderIdAt(tx, path);
    const listed = await tx.db
      .selectFrom('folders')
      .select('id')
      .where('path', '=', path)
      .where('isListed', '=', 1)
      .executeTakeFirst();
    if (listed) return false;
    await tx.db.updateTable('folders').set({ isListed: 1 }).where('id', '=', id).execute();
    return true;
  });
}

/** Stops listing a folder and its subfolders. Their records stay, because limits may refer to them. */
export async function removeFolders(db: Db, folder: string): Promise<void> {
  await db.updateTable('folders').set({ isListed: 0 }).where(isAtOrBelow(folder)).execute();
}
