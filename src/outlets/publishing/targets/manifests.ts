import {
  galleryKeysOf,
  inGalleryOrder,
  LARGEST_GALLERY,
  positionIn,
} from '../../../assets/galleries/membership.ts';
import { findLiveRendition } from '../../../assets/release/live-renditions.ts';
import {
  publicMetadataOf,
  releasedAssets,
  type Released,
} from '../../../assets/release/released.ts';
import { PermanentError } from '../../../platform/errors.ts';
import type { Metadata } from '../../../platform/metadata.ts';
import { isClosed } from '../../../storage/catalog/closure.ts';
import { sharersOf } from '../config.ts';
import type { Tree, TreeFile } from './file-tree.ts';
import { jsonFile } from './json-file.ts';
import { assetsNamedIn, keyNamedIn, manifestPathOf } from './manifest-names.ts';
import { noteFile, notesAt, releasePath, UNKNOWN_HASH, type Note } from './ownership.ts';
import type { Publishing } from './target.ts';

// A gallery's manifest is kept by the publications of its assets. Each has a note at the manifest's
// path, which is wanted only while all of the asset's files are on the target. An asset leaves before
// its files go, and joins once they are there, so a manifest names no file that is missing.

/** The manifests that should name the asset. */
export async function manifestsFor({ catalog, config, wanted }: Publishing): Promise<string[]> {
  const keys = galleryKeysOf(config, wanted?.metadata);
  const isMember = wanted && keys[0] && (await findLiveRendition(catalog.db, wanted, 'preview'));
  return isMember ? keys.map(manifestPathOf) : [];
}

export async function leaveManifest(
  tree: Tree,
  publishing: Publishing,
  path: string,
): Promise<void> {
  await publishing.requireCurrent();
  await releasePath(publishing.catalog.db, publishing, path);
  await bringUpToDate(tree, publishing, path);
}

export async function joinManifest(
  tree: Tree,
  publishing: Publishing,
  path: string,
): Promise<void> {
  const { catalog, target, assetId } = publishing;
  if ((await notesAt(publishing, path)).length === 0) {
    const start = await tree.startOf(path, 8192);
    if (start !== undefined && assetsNamedIn(start).length === 0)
      throw new PermanentError(
        `${path} holds a file that Millrace did not write. Move it away, then run \`millrace publish\`.`,
      );
    const key = keyNamedIn(start);
    if (key !== undefined && manifestPathOf(key) !== path)
      throw new PermanentError(
        `${path} holds the manifest of the gallery ${key}, as happens where file names ignore case. Give the two galleries keys that differ by more than case.`,
      );
  }
  await publishing.requireCurrent();
  await noteFile(catalog.db, { target, path, assetId, sha256: UNKNOWN_HASH, isWanted: 1 });
  await bringUpToDate(tree, publishing, path);
}

class OutdatedError extends Error {}

/**
 * Other publications write the same file, so each asks the catalog again after writing, and starts over if
 * what it wrote is out of date. It does not read the file back, since a store may change its headers.
 */
async function bringUpToDate(tree: Tree, publishing: Publishing, path: string): Promise<void> {
  for (;;) {
    const manifest = await manifestAt(tree, publishing, path);
    const isThere = (await tree.hashAt(path)) === manifest?.sha256;
    if (isThere && !(manifest && (await tree.hasOldHeaders?.(path)))) return;
    const requireUnchanged = async (): Promise<void> => {
      if ((await manifestAt(tree, publishing, path))?.sha256 !== manifest?.sha256)
        throw new OutdatedError();
    };
    const requireCurrent = (): Promise<void> => publishing.requireCurrent().then(requireUnchanged);
    try {
      if (manifest) await tree.write(manifest, true, { ...publishing, requireCurrent });
      else await requireCurrent().then(() => tree.remove(path));
      return await requireUnchanged();
    } catch (error) {
      if (!(error instanceof OutdatedError)) throw error;
    }
  }
}

async function manifestAt(
  tree: Tree,
  { catalog: { db }, config, target }: Publishing,
  path: string,
): Promise<TreeFile | undefined> {
  const wanted = db
    .selectFrom('publishedFiles as file')
    .where('file.target', 'in', sharersOf(config.publish, target))
    .where('file.isWanted', '=', 1);
  const joined = wanted.where('file.path', '=', path);
  const members = await releasedAssets(db)
    .where('snapshots.assetId', 'in', joined.select('file.assetId'))
    .orderBy('assets.seq')
    .limit(LARGEST_GALLERY)
    .execute();
  // One query, so that the files are those that each asset had while it was a member.
  const notes = await joined
    .innerJoin('publishedFiles as own', (join) =>
      join.onRef('own.target', '=', 'file.target').onRef('own.assetId', '=', 'file.assetId'),
    )
    .selectAll('own')
    .where('own.isWanted', '=', 1)
    .where('file.assetId', 'in', ['', ...members.map(({ assetId }) => assetId)])
    .orderBy('own.target')
    .orderBy('own.path')
    .execute();
  const isRestored = await isClosed(db);

  let key: string | undefined;
  const items: Metadata[] = [];
  for (const member of inGalleryOrder(members)) {
    const ownKey = galleryKeysOf(config, member.metadata).find((it) => manifestPathOf(it) === path);
    const files = notes.filter(
      (note) => note.assetId === member.assetId && `${note.path}.`.startsWith(`${member.path}.`),
    );
    if (ownKey === undefined || !files[0]) continue;
    // A restored catalog does not know what was taken down after its backup.
    if (isRestored && (await tree.hashAt(files[0].path)) === undefined) continue;
    key = ownKey;
    const fields = config.publish.get(files[0].target)?.fields ?? config.publicFields;
    items.push(itemOf(member, files, fields));
  }
  return key === undefined ? undefined : jsonFile(path, { key, items });
}

function itemOf(asset: Released, files: Note[], fields: string[]): Metadata {
  const { assetId: id, path, type, width, height } = asset;
  const renditions = files.flatMap((file) => {
    const name = /^\.([^.]+)\.\w+$/.exec(file.path.slice(path.length))?.[1];
    return name ? [[name, file.path] as const] : [];
  });
  return {
    id,
    position: positionIn(asset.metadata),
    path: files.some((file) => file.path === path) ? path : null,
    type,
    width,
    height,
    renditions: Object.fromEntries(renditions),
    metadata: publicMetadataOf(asset, fields),
  };
}
