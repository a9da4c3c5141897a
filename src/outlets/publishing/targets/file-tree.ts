import type { Readable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import mime from 'mime-types';
import { liveRenditionsOf } from '../../../assets/release/live-renditions.ts';
import { publicMetadataOf, type Released } from '../../../assets/release/released.ts';
import { PermanentError, SupersededError, UnreachableError } from '../../../platform/errors.ts';
import { hasPublishedFiles, markChanged } from '../publications.ts';
import { isWorthAnAlarm } from '../still-public.ts';
import { jsonFile } from './json-file.ts';
import { isManifestPath } from './manifest-names.ts';
import { joinManifest, leaveManifest, manifestsFor } from './manifests.ts';
import {
  assetNamedBeside,
  assetPathsOf,
  noteFile,
  notesAt,
  ownerOfChanged,
  releasePath,
  rivalsAmong,
  UNKNOWN_HASH,
} from './ownership.ts';
import type { Publishing, Target } from './target.ts';

export interface TreeFile {
  path: string;
  type: string;
  sha256: string;
  open(): Promise<Readable>;
}

/** What `Tree.hashAt` returns for a path that is a folder. */
export const A_FOLDER = 'a folder';

/** A place that holds files by path. */
export interface Tree {
  /** Throws if this is not the place that earlier files went to. */
  requirePresent?(hasPublished: () => Promise<boolean>): Promise<void>;
  /**
   * Returns the SHA-256 of the file at the path, some other string if the hash is unknown, or
   * undefined if there is no file.
   */
  hashAt(path: string): Promise<string | undefined>;
  /** Whether the file must be written again to be served with the headers of today's settings. */
  hasOldHeaders?(path: string): Promise<boolean>;
  /** Writes atomically. Unless `replace` is set, it fails if a file has appeared at the path. */
  write(file: TreeFile, replace: boolean, publishing: Publishing): Promise<void>;
  remove(path: string): Promise<void>;
  /** Clears what earlier attempts for the asset left unfinished at these paths. */
  tidy(assetId: string, paths: string[]): Promise<void>;
  /** Lists the path of every file, or of those that begin so, whoever wrote it. */
  paths(beginning?: string): AsyncIterable<string>;
  /** A file's first bytes as text, or nothing if there is none to read. */
  startOf(path: string, bytes: number): Promise<string | undefined>;
}

export interface TreeOptions {
  original: boolean;
  renditions: string[];
  json: boolean;
  fields?: string[];
}

/** Publishes an asset as files. Each path and hash is recorded before the file is written. */
export function fileTreeTarget(tree: Tree, options: TreeOptions): Target {
  return {
    async reconcile(publishing) {
      const { catalog, target, assetId, wanted, lastPath } = publishing;
      await tree.requirePresent?.(() => hasPublishedFiles(catalog.db, target));
      const files = wanted ? await filesOf(publishing, wanted, options) : [];
      if (!wanted && lastPath) await noteUnrecorded(tree, publishing, lastPath, options);
      const own = await catalog.db
        .selectFrom('publishedFiles')
        .select(['path', 'isWanted'])
        .distinct()
        .where('target', '=', target)
        .where('assetId', '=', assetId)
        .execute();
      const noted = [...new Set(own.map(({ path }) => path))];
      const paths = noted.filter((path) => !isManifestPath(path)).sort(jsonLast);
      await tree.tidy(assetId, paths);

      const manifests = await manifestsFor(publishing);
      const present = own.filter(({ path, isWanted }) => isWanted && !isManifestPath(path));
      const keepsFiles = isDeepStrictEqual(pathsOf(present), pathsOf(files));
      // A manifest that cannot be written, as on a full disk, must not hold up a takedown.
      const failures: unknown[] = [];
      for (const path of noted.filter(isManifestPath)) {
        if (keepsFiles && manifests.includes(path)) continue;
        await leaveManifest(tree, publishing, path).catch((error: unknown) => {
          if (wanted || error instanceof SupersededError) throw error;
          failures.push(error);
        });
      }

      // Remove old files first, so that a conflict at a new path cannot leave an old file
      // published.
      let hasChanged = false;
      const remaining: string[] = [];
      for (const path of paths) {
        if (files.some((file) => file.path === path)) continue;
        const outcome = await takeDown(tree, publishing, path, options);
        if (outcome === 'removed') hasChanged = true;
        if (outcome === 'remains') remaining.push(path);
      }
      if (failures.length > 0) throw failures[0];
      if (!wanted && remaining.length > 0) {
        throw new PermanentError(
          `A file remains at a path that the asset had, and Millrace cannot tell whose it is. Remove or move ${remaining.join(', ')}.`,
        );
      }
      for (const file of files)
        if (await writeToTarget(tree, publishing, file, options)) hasChanged = true;
      for (const path of manifests) await joinManifest(tree, publishing, path);
      return hasChanged ? 'changed' : 'unchanged';
    },
  };
}

function pathsOf(files: { path: string }[]): string[] {
  return files.map(({ path }) => path).sort();
}

/** The JSON is removed after the files beside it, because it says whose they are. */
function jsonLast(one: string, other: string): number {
  return Number(one.endsWith('.json')) - Number(other.endsWith('.json'));
}

async function filesOf(
  publishing: Publishing,
  asset: Released,
  options: TreeOptions,
): Promise<TreeFile[]> {
  const { blobs, catalog, config } = publishing;
  const stored = (path: string, { type, sha256 }: { type: string; sha256: string }): TreeFile => ({
    path,
    type,
    sha256,
    open: () => blobs.read(sha256),
  });
  const files = options.original ? [stored(asset.path, asset)] : [];
  for (const made of await liveRenditionsOf(catalog.db, [asset.assetId])) {
    if (!options.renditions.includes(made.name)) continue;
    const rendition = await publishing.publicFiles.rendition(made, asset.metadata);
    files.push(
      stored(`${asset.path}.${made.name}.${mime.extension(made.type) || 'bin'}`, rendition),
    );
  }
  if (!options.json) return files;

  const { assetId: id, version, path, type, bytes, sha256, width, height } = asset;
  const metadata = publicMetadataOf(asset, options.fields ?? config.publicFields);
  // The JSON is written last, so a reader who finds it can rely on the other files being there.
  return files.concat(
    jsonFile(`${path}.json`, { id, version, path, type, bytes, sha256, width, height, metadata }),
  );
}

/** Records the files at the asset's last path, if the catalog knows of none there. */
async function noteUnrecorded(
  tree: Tree,
  publishing: Publishing,
  lastPath: string,
  { json, renditions }: TreeOptions,
): Promise<void> {
  const { catalog, target, assetId } = publishing;
  if ((await notesAt(publishing, lastPath)).some(({ isWanted }) => isWanted)) return;
  const named = await assetNamedBeside(tree, lastPath, renditions);
  const isUnproven = !named && !json && (await isWorthAnAlarm(catalog.db, assetId));
  if (named !== assetId && !isUnproven) return;
  for await (const path of tree.paths(lastPath)) {
    if (!assetPathsOf(path, renditions).includes(lastPath)) continue;
    const isWanted = isUnproven ? 0 : 1;
    await noteFile(catalog.db, { target, path, assetId, sha256: UNKNOWN_HASH, isWanted });
  }
}

async function writeToTarget(
  tree: Tree,
  publishing: Publishing,
  file: TreeFile,
  { renditions }: TreeOptions,
): Promise<boolean> {
  const { catalog, target, assetId } = publishing;
  const { path, sha256 } = file;
  const notes = await notesAt(publishing, path);
  if (notes.some((note) => note.assetId !== assetId && note.isWanted)) {
    throw new UnreachableError(
      `${path} is waiting for the asset that had it before to be taken down.`,
    );
  }
  const found = await tree.hashAt(path);
  const mayWrite =
    found === undefined ||
    notes.some((note) => note.sha256 === found) ||
    (found !== A_FOLDER &&
      (await ownerOfChanged(tree, publishing, { path, notes, renditions })) === 'this asset');
  if (!mayWrite) {
    throw new PermanentError(
      `${path} holds a file that Millrace did not write. Move it away, then run \`millrace publish\`.`,
    );
  }
  const note = { target, path, assetId, sha256, isWanted: 1 } as const;
  if (!notes.some((other) => isDeepStrictEqual(other, note))) {
    await publishing.requireCurrent();
    await noteFile(catalog.db, note);
  }
  if (found !== sha256 || (await tree.hasOldHeaders?.(path)))
    await tree.write(file, found !== undefined, publishing);
  return found !== sha256;
}

async function takeDown(
  tree: Tree,
  publishing: Publishing,
  path: string,
  { renditions }: TreeOptions,
): Promise<'removed' | 'absent' | 'remains'> {
  const { catalog, config, assetId } = publishing;
  // The file is read first: whoever writes it has made its note by then.
  const found = await tree.hashAt(path);
  const notes = await notesAt(publishing, path);
  const rivals = await rivalsAmong(notes, publishing);
  async function ownerOfFile(): ReturnType<typeof ownerOfChanged> {
    if (rivals.some((note) => note.sha256 === found)) return 'another asset';
    if (notes.some((note) => note.assetId === assetId && note.sha256 === found))
      return 'this asset';
    if (rivals.length > 0) return 'another asset';
    return ownerOfChanged(tree, publishing, { path, notes, renditions });
  }
  const owner = found === undefined || found === A_FOLDER ? undefined : await ownerOfFile();

  await publishing.requireCurrent();
  if (owner === 'this asset') await tree.remove(path);
  await catalog.write(async (tx) => {
    await releasePath(tx.db, publishing, path);
    if (owner === 'this asset' && rivals[0])
      await markChanged(tx, config, rivals[0].assetId, { only: rivals[0].target });
  });
  if (owner === 'unknown') return 'remains';
  return owner === 'this asset' ? 'removed' : 'absent';
}
