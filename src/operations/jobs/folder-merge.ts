import { sql } from 'kysely';
import { grantedFolders } from '../../assets/access/granted-folders.ts';
import { listUsers } from '../../assets/access/users.ts';
import { foldersIn, pathsOfFolders } from '../../assets/filing/folders.ts';
import {
  contains,
  movedPath,
  reverseOf,
  type FolderMove,
} from '../../assets/filing/move-folder.ts';
import { EVERY_ASSET, facetToken } from '../../assets/indexing/facets.ts';
import { isInside } from '../../assets/metadata/places.ts';
import { fullAccessScope } from '../../assets/search/scopes.ts';
import { assetsOf, limitedShares, type Share } from '../../outlets/sharing/shares.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import type { Config } from '../services.ts';
import { folderMoveOf } from './crossing.ts';
import type { JobRequest } from './job-request.ts';

/** A user, a single sign-on grant or a link that is limited to folders. */
interface Limit {
  /** What a message calls it. */
  holder: string;
  folders: string[];
  share?: Share;
}

/** Also ties each grant to its folders, so that it follows a move before anyone has signed in with it. */
export async function allLimits(tx: Tx, { access: { oidc } }: Config): Promise<Limit[]> {
  const limits: Limit[] = [];
  const add = (holder: string, folders: string[] | null, share?: Share): void => {
    if (folders) limits.push({ holder, folders, share });
  };
  for (const { name, folders } of await listUsers(tx.db)) add(`the user ${name}`, folders);
  for (const [grantee, ids] of oidc ? await grantedFolders(tx, oidc) : [])
    add(`those who sign in under access.oidc.${grantee}`, await pathsOfFolders(tx.db, ids));
  for (const share of await limitedShares(tx.db))
    add(`the link ${share.id} of ${share.createdBy}`, share.folders, share);
  return limits;
}

/** An empty folder exists if a script has created it, or if someone is limited to it. */
export async function folderExists(tx: Tx, folder: string, limits: Limit[]): Promise<boolean> {
  return (
    limits.some(({ folders }) => folders.some((each) => contains(folder, each))) ||
    (await foldersIn(tx.db, folder)).some(({ isListed }) => isListed) ||
    hasAssetsIn(tx, [folder])
  );
}

/** Why a move must stay unfinished: those who are limited to the folder would lose what is still live under its old name. */
export async function whyUnfinished(
  tx: Tx,
  config: Config,
  request: JobRequest,
): Promise<string | null> {
  const move = folderMoveOf(request);
  if (!move) return null;
  const { from, to } = move;
  const { query } = fullAccessScope(tx, { folder: from, live: true, exceptRetired: true });
  // After a move up, the others that are in the old folder have come there from below.
  const waiting = query.where('proposedRevision', 'is not', null);
  if (!(await waiting.select('assets.id').limit(1).executeTakeFirst())) return null;
  const limits = await allLimits(tx, config);
  if (!limits.some(({ folders }) => folders.some((each) => contains(from, each)))) return null;
  return (
    `Some assets are still live in ${from}, most likely because they need more approvals in ${to}. Limits keep both names. ` +
    `Approve or withdraw those assets, and then move ${from} to ${to} again.`
  );
}

/** Whether any asset, even a deleted one, has its newest or its live path in `folders` but outside `except`. */
async function hasAssetsIn(
  { db, engine }: Tx,
  folders: string[],
  except: string[] = [],
): Promise<boolean> {
  const tokenOf = (value: string): string =>
    value === '/' ? EVERY_ASSET : facetToken({ key: 'folder', value });
  const unwanted = except.map((folder) => [[tokenOf(folder)]]);
  for (const index of ['search', 'liveSearch'] as const) {
    const hits = engine.hits(index, [folders.map(tokenOf)], unwanted);
    // The live index still has the entry of an asset that was withdrawn.
    const counts = index === 'search' ? sql`true` : sql`assets.live_revision is not null`;
    const { rows } = await sql`select hit from ${hits} as hits
      join assets on assets.seq = hit where ${counts} limit 1`.execute(db);
    if (rows.length > 0) return true;
  }
  return false;
}

/** Refuses a move that would show someone assets that they cannot see now. */
export async function requireNothingExposed(
  tx: Tx,
  move: FolderMove,
  limits: Limit[],
  isMerge: boolean,
): Promise<void> {
  const { from, to } = move;
  for (const limit of limits) {
    const { folders } = limit;
    // Only an admin may know who is limited to what.
    const isTold = tx.caller?.role === 'admin';
    const holder = isTold ? limit.holder : 'a user or a link';
    if (to === '/' && folders.includes(from))
      throw new Refusal(
        'conflict',
        `${from} cannot become the top folder, because that would lift the limit of ${holder}. Choose another name.`,
      );
    // Those who follow the folder would see what is at its destination, and the other way round.
    const gained = [
      ...counterparts(folders, move),
      ...(isMerge ? counterparts(folders, reverseOf(move)) : []),
      ...(isMerge && isInside(folders, to) ? [from] : []),
    ].filter((folder) => !isInside(folders, folder));
    if (gained.length > 0 && (await wouldSeeMore(tx, limit, gained)))
      throw new Refusal(
        'conflict',
        `Merging ${from} into ${to} would show ${holder} assets from outside ${isTold ? folders.join(', ') : 'their folders'}. ` +
          `Choose a name that is not in use, or ${limit.share ? 'revoke that link' : 'change that limit'} first.`,
      );
  }
}

/** Where those of the folders that take part in the move end up. */
function counterparts(folders: string[], move: FolderMove): string[] {
  return folders.filter((each) => contains(move.from, each)).map((each) => movedPath(move, each));
}

async function wouldSeeMore(tx: Tx, { folders, share }: Limit, gained: string[]): Promise<boolean> {
  if (!share) return hasAssetsIn(tx, gained, folders);
  const assets = await assetsOf(tx.db, { ...share, folders: gained });
  return assets.some(({ path }) => !isInside(folders, path));
}
