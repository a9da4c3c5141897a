import { hasRole, type Caller } from '../../assets/access/caller.ts';
import { finishFolderMove, lockFolders } from '../../assets/filing/folders.ts';
import {
  checkedMove,
  contains,
  reverseOf,
  type FolderMove,
} from '../../assets/filing/move-folder.ts';
import { isInside } from '../../assets/metadata/places.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Tx } from '../../storage/catalog/catalog.ts';
import type { Config, Services } from '../services.ts';
import { requireNoCrossing, runningJobs } from './crossing.ts';
import { allLimits, folderExists, requireNothingExposed } from './folder-merge.ts';
import { createJob, type Job } from './jobs.ts';

/** Starts a job that moves a folder's assets. Into a folder that exists, it merges them. */
export async function moveFolder(
  { catalog, config }: Pick<Services, 'catalog' | 'config'>,
  caller: Caller,
  asked: FolderMove,
): Promise<Job> {
  if (!hasRole(caller, 'approver'))
    throw new Refusal('forbidden', 'Moving a folder needs the role approver.');
  const folders = checkedMove(asked);
  const outside = [folders.from, folders.to].find((each) => !isInside(caller.folders, each));
  if (outside) throw new Refusal('forbidden', `${outside} is outside your folders.`);

  const request = { action: 'move', folders, filter: { folder: folders.from } } as const;
  const isResumed = await catalog.as(caller).write(async (tx) => {
    await requireNoCrossing(tx, request);
    return beginMove(tx, config, folders);
  });
  return createJob(catalog, { ...request, ...(isResumed && { isResumed }) }, caller.name);
}

/** From now until `finishFolderMove`, whoever is limited to the folder reaches both of its names. Returns whether the move had begun before. */
async function beginMove(tx: Tx, config: Config, move: FolderMove): Promise<boolean> {
  await lockFolders(tx);
  const stopped = await stoppedMoveOf(tx, move);
  const limits = await allLimits(tx, config);
  if (!stopped && !(await folderExists(tx, move.from, limits)))
    throw new Refusal('not-found', `There is no folder ${move.from}.`);
  // After a move that was left unfinished, the assets at the destination are the folder's own.
  const isMerge = !stopped && (await folderExists(tx, move.to, limits));
  await requireNothingExposed(tx, move, limits, isMerge);
  if (stopped && isSameMove(stopped, move)) return true;
  // To go back, the folder first takes the name that it is now leaving.
  await finishFolderMove(tx, stopped);
  await tx.db
    .insertInto('folderMoves')
    .values({ ...move, isMerge: isMerge ? 1 : 0 })
    .execute();
  return false;
}

/**
 * Finds the stopped move that this one finishes or takes back. It refuses to cross any other
 * unfinished move, because a folder would then be split among more names than its limits reach.
 */
async function stoppedMoveOf(
  { db, caller }: Tx,
  move: FolderMove,
): Promise<FolderMove | undefined> {
  const unfinished = await db.selectFrom('folderMoves').selectAll().execute();
  const other = unfinished.find((each) => overlap(each, move));
  if (!other) return undefined;
  const job = (await runningJobs(db)).find(
    ({ request }) => request.action === 'move' && isSameMove(other, request.folders),
  );
  const isReached = [other.from, other.to].every((each) => isInside(caller?.folders ?? null, each));
  const named = isReached ? `${other.from} to ${other.to}` : 'a folder';
  if (job)
    throw new Refusal(
      'conflict',
      `Job ${job.id} is still moving ${named}. Try again when it is done.`,
    );
  // Nothing tells which of the assets in a merged folder had been there before.
  if (isSameMove(other, move) || (!other.isMerge && isSameMove(other, reverseOf(move))))
    return other;
  const remedy = other.isMerge ? 'Ask for it again' : 'Ask for it again, or move the folder back,';
  throw new Refusal(
    'conflict',
    `The move of ${named} stopped before it was done. ${remedy} first.`,
  );
}

function isSameMove(one: FolderMove, other: FolderMove | undefined): boolean {
  return one.from === other?.from && one.to === other.to;
}

function overlap(one: FolderMove, other: FolderMove): boolean {
  return [one.from, one.to].some((first) =>
    [other.from, other.to].some((second) => contains(first, second) || contains(second, first)),
  );
}
