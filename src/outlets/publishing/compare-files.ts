import pLimit from 'p-limit';
import { holderOfPath } from '../../assets/filing/paths.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { Services } from '../services.ts';
import { sharersOf, type TreeConfig } from './config.ts';
import { hasPublishedFiles } from './publications.ts';
import type { Tree } from './targets/file-tree.ts';
import { assetsNamedIn, isManifestPath } from './targets/manifest-names.ts';
import { openTree } from './targets/open-tree.ts';
import { assetNamedBeside, assetPathsOf, UNKNOWN_HASH, type Note } from './targets/ownership.ts';

export interface TargetFile {
  path: string;
  assetId: string;
}

export interface UnaccountedFile extends TargetFile {
  /** What ties the file to the asset. With only a path to go by, it may be the user's own. */
  by: 'record' | 'json' | 'former path' | 'path';
  sha256: string;
}

const PAGE = 500;
const PARALLEL = 8;
const LARGEST_MANIFEST = 2 ** 24;

/**
 * The files on a target that look like Millrace's, but that the catalog has not published there.
 * With `quick`, a file at a published path is taken to have the right bytes.
 */
export async function* unaccountedFiles(
  { catalog: { db }, config }: Pick<Services, 'catalog' | 'config'>,
  [name, target]: [string, TreeConfig],
  quick: boolean,
): AsyncGenerator<UnaccountedFile> {
  const tree = await openTree(target);
  await tree.requirePresent?.(() => hasPublishedFiles(db, name));
  const recorded = db
    .selectFrom('publishedFiles')
    .selectAll()
    .where('target', 'in', sharersOf(config.publish, name));

  for await (const paths of pagesOf(tree.paths())) {
    const page = await recorded.where('path', 'in', paths).execute();
    const found = await pLimit(PARALLEL).map(paths, async (path) => {
      const notes = page.filter((note) => note.path === path);
      const wanted = notes.filter(({ isWanted }) => isWanted);
      if (quick && wanted.length > 0) return [];
      if (isManifestPath(path)) return strangersIn(tree, path, recorded.where('path', '=', path));
      const hash = wanted.length > 0 ? await tree.hashAt(path) : undefined;
      if (wanted.some(({ sha256 }) => sha256 === hash)) return [];
      const owner = await assetOwningFile(db, tree, target, path, notes);
      const hashNow = owner && (hash ?? (await tree.hashAt(path)));
      if (!owner || !hashNow) return [];
      // It may have been published since the page was looked up.
      const since = recorded.where('path', '=', path).where('sha256', '=', hashNow);
      return (await since.where('isWanted', '=', 1).executeTakeFirst())
        ? []
        : [{ path, sha256: hashNow, ...owner }];
    });
    yield* found.flat();
  }
}

/**
 * The files that the catalog has published on a target, but that are not there. Publications with
 * changes on their way are left out unless `evenIfBusy` is set.
 */
export async function* missingFiles(
  db: Db,
  [name, target]: [string, TreeConfig],
  evenIfBusy = false,
): AsyncGenerator<TargetFile> {
  const tree = await openTree(target);
  const published = db
    .selectFrom('publishedFiles as file')
    .innerJoin('publications', (join) =>
      join
        .onRef('publications.assetId', '=', 'file.assetId')
        .onRef('publications.target', '=', 'file.target'),
    )
    .select(['file.path', 'file.assetId'])
    .distinct()
    .where('file.target', '=', name)
    .where('isWanted', '=', 1)
    .where('published', 'is not', null)
    .where('removingSince', 'is', null)
    .$if(!evenIfBusy, (query) => query.where('state', '=', 'done'));

  for (let after: string | undefined = ''; after !== undefined;) {
    const page: TargetFile[] = await published
      .where('file.path', '>', after)
      .orderBy('file.path')
      .limit(PAGE)
      .execute();
    const missing = await pLimit(PARALLEL).map(page, async (file) => {
      if ((await tree.startOf(file.path, 1)) !== undefined) return [];
      // It may have been taken down since the page was read.
      return published.where('file.path', '=', file.path).execute();
    });
    yield* missing.flat();
    after = page.at(-1)?.path;
  }
}

/** A manifest is unaccounted for once for each asset that it names, but that has not joined it. */
async function strangersIn(
  tree: Tree,
  path: string,
  notes: { execute(): Promise<Note[]> },
): Promise<UnaccountedFile[]> {
  const named = assetsNamedIn(await tree.startOf(path, LARGEST_MANIFEST));
  const joined = (await notes.execute()).filter(({ isWanted }) => isWanted);
  return named
    .filter((id) => !joined.some(({ assetId }) => assetId === id))
    .map((assetId) => ({ path, assetId, sha256: UNKNOWN_HASH, by: 'json' }));
}

async function* pagesOf(paths: AsyncIterable<string>): AsyncGenerator<string[]> {
  const page: string[] = [];
  for await (const path of paths) if (page.push(path) === PAGE) yield page.splice(0);
  if (page.length > 0) yield page;
}

/** The asset whose original, rendition or JSON the file would be. */
async function assetOwningFile(
  db: Db,
  tree: Tree,
  { renditions }: TreeConfig,
  path: string,
  notes: Note[],
): Promise<Pick<UnaccountedFile, 'assetId' | 'by'> | undefined> {
  const named = await assetNamedBeside(tree, path, renditions);
  if (named) return { assetId: named, by: 'json' };
  const wanted = notes.find(({ isWanted }) => isWanted);
  if (wanted) return { assetId: wanted.assetId, by: 'record' };
  if (notes[0]) return { assetId: notes[0].assetId, by: 'former path' };
  for (const at of assetPathsOf(path, renditions)) {
    const holder = await holderOfPath(db, at);
    if (holder) return { assetId: holder.id, by: 'path' };
  }
  return undefined;
}
