import { lockFolders } from '../../assets/filing/folders.ts';
import {
  contains,
  movedPath,
  reverseOf,
  type FolderMove,
} from '../../assets/filing/move-folder.ts';
import { folderPath } from '../../assets/filing/names.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Db, Tx } from '../../storage/catalog/catalog.ts';
import type { JobRow } from '../../storage/catalog/tables.ts';
import type { JobRequest } from './job-request.ts';

// A job finds its assets as it goes. Beside a move of a folder that it looks in, it would miss some and still end as done.

export function folderMoveOf(request: JobRequest): FolderMove | undefined {
  return 'folders' in request ? request.folders : undefined;
}

/** A takedown cannot wait for a move, so it looks under both names. In a merged folder it would take down too much. */
export async function underBothNames(db: Db, request: JobRequest): Promise<JobRequest> {
  if (request.action !== 'hold' && request.action !== 'withdraw') return request;
  const [folder, another] = foldersOf(request);
  if (folder === undefined || another !== undefined) return request;
  const running = (await runningJobs(db)).map((job) => folderMoveOf(job.request)?.from);
  const unfinished = await db.selectFrom('folderMoves').selectAll().execute();
  const moves = unfinished.filter((move) => running.includes(move.from) && crosses(move, folder));
  if (moves.length === 0 || moves.some(({ isMerge }) => isMerge)) return request;
  const otherNameBy = (move: FolderMove): string[] => {
    if (contains(move.from, folder)) return [movedPath(move, folder)];
    return contains(folder, move.from) ? [move.to] : [];
  };
  // Old names go first, so that an asset that moves between two of the queries is still found.
  const looksIn = [
    ...moves.map(reverseOf).flatMap(otherNameBy),
    folder,
    ...moves.flatMap(otherNameBy),
  ];
  return { ...request, looksIn };
}

/** Otherwise whichever of the two comes second is refused. */
export async function requireNoCrossing(tx: Tx, request: JobRequest): Promise<void> {
  if (foldersOf(request).length === 0 || 'looksIn' in request) return;
  await lockFolders(tx);
  const other = (await runningJobs(tx.db)).find(
    (it) => movesUnder(it.request, request) || movesUnder(request, it.request),
  );
  if (!other) return;
  const doing = folderMoveOf(request)
    ? 'looks in this folder'
    : 'is moving a folder that this filter looks in';
  throw new Refusal('conflict', `Job ${other.id} ${doing}. Try again when it is done.`);
}

export function runningJobs(db: Db): Promise<JobRow[]> {
  return db.selectFrom('jobs').selectAll().where('finishedAt', 'is', null).execute();
}

function movesUnder(moving: JobRequest, other: JobRequest): boolean {
  const move = folderMoveOf(moving);
  return !!move && !folderMoveOf(other) && foldersOf(other).some((folder) => crosses(move, folder));
}

function foldersOf(request: JobRequest): string[] {
  return 'filter' in request ? [request.filter.folder ?? []].flat().map(folderPath) : [];
}

/** Whether the move takes assets into the folder, or out of it. */
function crosses({ from, to }: FolderMove, folder: string): boolean {
  return (
    [from, to].some((end) => contains(end, folder) || contains(folder, end)) &&
    ![from, to].every((end) => contains(folder, end))
  );
}
