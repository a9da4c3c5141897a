import { contains, type FolderMove } from '../../assets/filing/move-folder.ts';
import { folderPath } from '../../assets/filing/names.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import type { JobRequest } from './job-request.ts';

export function folderMoveOf(request: JobRequest): FolderMove | undefined {
  return 'folders' in request ? request.folders : undefined;
}

/**
 * A job finds its assets as it goes. Beside a move of the folder that it looks in, it would miss some and still end as
 * done, so whichever of the two comes second is refused.
 */
export async function requireNoCrossing(db: Db, request: JobRequest): Promise<void> {
  const running = await db.selectFrom('jobs').selectAll().where('finishedAt', 'is', null).execute();
  for (const { id, request: other } of running) {
    const move = moveThatCrosses(other, request) ?? moveThatCrosses(request, other);
    if (move)
      throw new Refusal(
        'conflict',
        `Job ${id} is at work on ${move.from} or ${move.to}, and a folder cannot move under a job that looks in it. ` +
          'Try again when that job is done, or cancel it.',
      );
  }
}

function moveThatCrosses(moving: JobRequest, other: JobRequest): FolderMove | undefined {
  const move = folderMoveOf(moving);
  if (!move || folderMoveOf(other) || !('filter' in other)) return undefined;
  const ends = [move.from, move.to];
  const isCrossed = (folder: string): boolean =>
    ends.some((end) => contains(end, folder) || contains(folder, end)) &&
    !ends.every((end) => contains(folder, end));
  return [other.filter.folder ?? []].flat().map(folderPath).some(isCrossed) ? move : undefined;
}
