import { withdrawalOf } from '../../assets/approval/doubts.ts';
import { lockHolds } from '../../assets/holds/holds.ts';
import { commit } from '../../assets/life-cycle/commit.ts';
import { markChanged } from '../../outlets/publishing/publications.ts';
import { journal } from '../../storage/catalog/journal.ts';
import { impactOn } from '../rules/impact.ts';
import { awaitResults, reachesTargets } from './results.ts';
import { lockStates, withPublications } from '../../assets/life-cycle/load.ts';
import { revisionNumbered } from '../../assets/life-cycle/revisions.ts';
import { pick, newestOf, type AssetState } from '../../assets/records/state.ts';
import { countBusy } from '../../assets/runs/backlog.ts';
import { chunks } from '../../platform/chunks.ts';
import { Refusal } from '../../platform/errors.ts';
import { prepareUndo } from '../../sources/feeds/undo.ts';
import { bulkAllowance } from '../../storage/catalog/bulk.ts';
import { MILLRACE, type Tx } from '../../storage/catalog/catalog.ts';
import { PRIORITY } from '../../storage/catalog/outbox.ts';
import type { JobRow } from '../../storage/catalog/tables.ts';
import { canRescore, requireRightToRun } from '../../assets/life-cycle/events/teach.ts';
import type { Services } from '../services.ts';
import { actOn } from './actions.ts';
import { isStillFound, type JobAsset } from './job-assets.ts';
import { requesterOf } from './job-request.ts';
import { updateJob } from './jobs.ts';
const ASSETS_A_QUERY = 100;
const MOST_LISTED = 100;
/** Up to this many decisions by one reviewer go before bulk work, as single ones do. */
const MOST_DECIDED_BY_HAND = 200;

/** These actions start runs, or may, so they wait while the pipeline is full. A takedown never waits. */
const ADDS_WORK = ['reprocess', 'retry', 'move', 'edit', 'reopen', 'resubmit', 'restage', 'apply'];

/** The result of these is there once they commit, whatever a workflow then has to close. */
const IMMEDIATE = [
  'teach',
  'approve',
  'reject',
  'withdraw',
  'hold',
  'lift',
  'cancel',
  'delete',
  'purge',
];

/** What came of one asset: its new state if it has one, or that there was nothing to do. */
type Outcome = AssetState | void | 'in line';

/** Acts on as many of these assets as there is room and time for, and advances the cursor past them. */
export async function applyJob(
  outer: Tx,
  services: Services,
  job: JobRow,
  assets: JobAsset[],
): Promise<void> {
  const { request, requestedBy } = job;
  const tx = { ...outer, actor: requestedBy, caller: await requesterOf(outer.db, job) };
  if (['hold', 'lift', 'undo'].includes(request.action)) await lockHolds(tx);
  let room = ADDS_WORK.includes(request.action)
    ? services.config.bulkWindow - (await countBusy(tx.db, PRIORITY.bulk))
    : Infinity;
  const hasTime = bulkAllowance();
  const progress = pick(job, ['cursor', 'changed', 'passedOver', 'passedOverAssets']);
  const unfinished: JobAsset[] = [];
  const mayGoOn = (): boolean => room > 0 && hasTime(progress.changed - job.changed);

  for (const some of chunks(
    assets.filter(({ position }) => position > job.cursor),
    ASSETS_A_QUERY,
  )) {
    if (!mayGoOn()) break;
    const changeOne = await prepare(tx, services, job, some);
    for (const found of some) {
      try {
        const after = await changeOne(found);
        if (after === 'in line') progress.passedOver++;
        else {
          const isWorking = after && newestOf(after).version.runState === 'working';
          if (isWorking) room--;
          // An asset that is left as failed is no result of this job.
          const goesOn = reachesTargets(job) && !(after && newestOf(after).version.error);
          if (goesOn || (isWorking && !IMMEDIATE.includes(request.action))) unfinished.push(found);
          progress.changed++;
        }
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        progress.passedOver++;
        if (progress.passedOverAssets.length < MOST_LISTED)
          progress.passedOverAssets = [
            ...progress.passedOverAssets,
            { id: found.id, path: found.path, reason: error.message },
          ];
      }
      progress.cursor = found.position;
      if (!mayGoOn()) break;
    }
  }
  if (progress.cursor > job.cursor) await updateJob(tx, job, { ...progress, failures: 0 });
  await awaitResults(tx, job, unfinished);
}

/** Locks some of a job's assets, and returns the function that changes one of them. */
async function prepare(
  tx: Tx,
  services: Services,
  job: JobRow,
  assets: JobAsset[],
): Promise<(found: JobAsset) => Promise<Outcome>> {
  const { request } = job;
  if (request.action === 'undo') {
    const undoItem = await prepareUndo(
      tx,
      services,
      assets.map(({ position }) => position),
    );
    return ({ position }) => undoItem(position);
  }
  const locked = await lockStates(
    tx,
    assets.map(({ id }) => id),
  );
  const isApply = request.action === 'apply';
  const states = isApply ? await withPublications(tx.db, locked) : locked;
  const earlier = isApply ? await services.rules.earlier(tx.db) : [];
  const isByHand = 'seen' in request && request.seen && job.total <= MOST_DECIDED_BY_HAND;
  return async (found) => {
    const state = states.find(({ asset }) => asset.id === found.id);
    if (!state || !(await isStillFound(tx, request, found, state.asset)))
      throw new Refusal('conflict', 'It no longer matches.');
    const { scores } = found;
    if (request.action === 'apply') return bringInLine(tx, services, state, { earlier, scores });
    if (canRescore(state, scores))
      return commit(tx, services, state, { type: 'rescore', scores }, { priority: PRIORITY.bulk });
    if (request.action === 'reprocess') requireRightToRun(tx.caller);
    if (request.action === 'restage')
      return commit(tx, services, state, { type: 'restage' }, { priority: PRIORITY.bulk });
    if ((request.action === 'approve' || request.action === 'reject') && !request.seen)
      requireAsSeen(state, job);
    return actOn(tx, services, state, request, isByHand ? PRIORITY.interactive : PRIORITY.bulk);
  };
}

async function bringInLine(
  tx: Tx,
  { config }: Services,
  state: AssetState,
  change: Parameters<typeof impactOn>[2],
): Promise<Outcome> {
  const { consequences, targets, galleries, isChanged } = impactOn(state, config, change);
  const after = isChanged
    ? await commit(
        tx,
        { config },
        state,
        { type: 'realign', ...change },
        { priority: PRIORITY.bulk },
      )
    : state;
  for (const only of targets) await markChanged(tx, config, state.asset.id, { only });
  if (galleries.length > 0)
    await journal(tx, 'snapshot', newestOf(after), { wasPublic: true, galleries });
  const fields = Object.keys(consequences);
  if (fields.length === 0) return 'in line';
  await journal(tx, 'rules_applied', newestOf(after), { fields });
  return after;
}

/** Whoever decides on many at once has not seen a withdrawal's reason, or what has come since they asked. */
function requireAsSeen(state: AssetState, { createdAt }: JobRow): void {
  const withdrawal = withdrawalOf(state);
  if (withdrawal) {
    const { by, comment, isOfCopy } = withdrawal;
    const news = `${isOfCopy ? 'The same file' : 'It'} was withdrawn by ${by}${comment ? `: "${comment}"` : ''}.`;
    throw new Refusal('conflict', `${news} Only a decision by its id brings it back.`);
  }
  const { asset, version } = newestOf(state);
  const revision = revisionNumbered(state, asset.proposedRevision ?? asset.liveRevision);
  // Steps complete a first revision, as with the name that a download turns out to have.
  const isCompletion = revision.author === MILLRACE && version.arrival === 1;
  if (revision.createdAt > createdAt && !isCompletion)
    throw new Refusal('conflict', 'It has changed since the job was started.');
}
