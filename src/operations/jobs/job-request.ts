import { ADMIN, hasRole, type Caller } from '../../assets/access/caller.ts';
import { findUser } from '../../assets/access/users.ts';
import { isInside } from '../../assets/metadata/places.ts';
import { filterSchema, type Filter } from '../../assets/search/filter.ts';
import { PermanentError } from '../../platform/errors.ts';
import type { Db } from '../../storage/catalog/catalog.ts';
import { actionSchema, roleToStart, type Action } from './actions.ts';
import { folderMoveOf } from './crossing.ts';

export const jobRequestSchema = actionSchema.extend({
  filter: filterSchema.describe('As for GET /api/assets. An empty one means every asset'),
});

/** Besides what people ask for by a filter, a job can undo an import, or bring all assets or waiting ones in line with new rules. */
export type JobRequest =
  | (Action & { filter: Filter })
  | { action: 'undo'; importId: string }
  | { action: 'apply'; version: number }
  | { action: 'restage'; filter: Filter };

/** The rights that the job's requester has now. Millrace's own jobs have a space in that name, as no user does. */
export async function requesterOf(
  db: Db,
  { request, requestedBy }: { request: JobRequest; requestedBy: string },
): Promise<Caller | undefined> {
  if (requestedBy.includes(' ')) return undefined;
  const caller = requestedBy === ADMIN.name ? ADMIN : await findUser(db, requestedBy);
  if (!caller) throw new PermanentError(`${requestedBy}, who started the job, has been removed.`);
  const role = roleToStart(request);
  if (!hasRole(caller, role))
    throw new PermanentError(
      `${requestedBy}, who started the job, no longer has the role ${role}.`,
    );
  // A rename that found none of its assets would end as done, and take the folder's users away from them.
  const move = folderMoveOf(request);
  const outside = move && [move.from, move.to].find((each) => !isInside(caller.folders, each));
  if (outside)
    throw new PermanentError(
      `${requestedBy}, who started the job, can no longer reach ${outside}.`,
    );
  return caller;
}
