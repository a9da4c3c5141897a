import type { Db } from '../../../storage/catalog/catalog.ts';
import type { Tables } from '../../../storage/catalog/tables.ts';
import { sharersOf } from '../config.ts';
import { wantedOnTarget } from '../publications.ts';
import type { Tree } from './file-tree.ts';
import type { Publishing } from './target.ts';

// A path belongs to an asset from just before Millrace writes there until it has removed the file,
// whatever another program does to the bytes meanwhile. At any other path, a file is the asset's
// only if it has a recorded hash, or if the JSON beside it names the asset.

export type Note = Tables['publishedFiles'];

/** Stands for the hash of a file that Millrace found and did not write, or of a gallery's manifest. */
export const UNKNOWN_HASH = '';

/** How the JSON that is published with an asset begins. */
const JSON_START = /^\{\s+"id": "([\da-f-]{36})",\s+"version": \d+,\s+"path": (".*"),\n/;

/** The paths of the assets whose original, rendition or JSON a file could be. */
export function assetPathsOf(file: string, renditions: string[]): string[] {
  const suffixes = ['json', ...renditions.map((name) => `${name}\\.\\w+`)];
  return [...new Set([file, file.replace(new RegExp(`\\.(${suffixes.join('|')})$`), '')])];
}

/** Reads the id of the asset that a file was published for from the JSON beside it. */
export async function assetNamedBeside(
  tree: Tree,
  file: string,
  renditions: string[],
): Promise<string | undefined> {
  for (const path of assetPathsOf(file, renditions)) {
    const [, id, named] = JSON_START.exec((await tree.startOf(`${path}.json`, 8192)) ?? '') ?? [];
    if (named === JSON.stringify(path)) return id;
  }
  return undefined;
}

export async function noteFile(db: Db, note: Note): Promise<void> {
  await db
    .insertInto('publishedFiles')
    .values(note)
    .onConflict((conflict) =>
      conflict
        .columns(['target', 'path', 'assetId', 'sha256'])
        .doUpdateSet({ isWanted: note.isWanted }),
    )
    .execute();
}

/** Keeps the asset's notes at a path, so that a file that a stalled worker writes later is still known. */
export async function releasePath(
  db: Db,
  { target, assetId }: Publishing,
  path: string,
): Promise<void> {
  await db
    .updateTable('publishedFiles')
    .set({ isWanted: 0 })
    .where('target', '=', target)
    .where('path', '=', path)
    .where('assetId', '=', assetId)
    .execute();
}

/** What is recorded of a path, by this target and by any other in the same place. */
export function notesAt({ catalog, config, target }: Publishing, path: string): Promise<Note[]> {
  return catalog.db
    .selectFrom('publishedFiles')
    .selectAll()
    .where('target', 'in', sharersOf(config.publish, target))
    .where('path', '=', path)
    .execute();
}

/** The notes of those who need the path now: another asset, or this one on another target. */
export async function rivalsAmong(notes: Note[], publishing: Publishing): Promise<Note[]> {
  const { catalog, config, target, assetId } = publishing;
  const rivals: Note[] = [];
  for (const note of notes.filter(({ isWanted }) => isWanted)) {
    const sharer = note.target === target ? undefined : config.publish.get(note.target);
    const wanted = sharer && (await wantedOnTarget(catalog.db, sharer, assetId));
    const isKeptThere = wanted && `${note.path}.`.startsWith(`${wanted.path}.`);
    if (note.assetId !== assetId || isKeptThere) rivals.push(note);
  }
  return rivals;
}

/** Says whose a file is whose hash is not recorded. */
export async function ownerOfChanged(
  tree: Tree,
  { target, assetId }: Publishing,
  { path, notes, renditions }: { path: string; notes: Note[]; renditions: string[] },
): Promise<'this asset' | 'another asset' | 'unknown'> {
  // After a restore, the JSON knows better than the catalog.
  const named = await assetNamedBeside(tree, path, renditions);
  if (named) return named === assetId ? 'this asset' : 'another asset';
  const isHeld = notes.some((it) => it.target === target && it.assetId === assetId && it.isWanted);
  return isHeld ? 'this asset' : 'unknown';
}
