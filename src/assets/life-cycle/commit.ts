import { randomInt } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { now, type Tx } from '../../storage/catalog/catalog.ts';
import { journalAll } from '../../storage/catalog/journal.ts';
import { AFTERWARDS, PRIORITY, enqueue } from '../../storage/catalog/outbox.ts';
import { noSuchAsset } from '../access/visibility.ts';
import { countOutcome } from '../checks/outcomes.ts';
import { countVerdict } from '../checks/spot-checks.ts';
import { claimPaths } from '../filing/paths.ts';
import { reindex, indexSnapshot } from '../indexing/reindex.ts';
import { runOf } from '../records/run.ts';
import { markWithdrawn, unmarkWithdrawn } from '../release/withdrawn-files.ts';
import { countFailures } from '../steps/failure-totals.ts';
import { closeCall } from '../steps/step-calls.ts';
import { countStep } from '../steps/step-totals.ts';
import { outdateLessonsOf, saveMark } from '../teaching/examples.ts';
import { noteUnmapped } from '../search/unmapped-tags.ts';
import type { Occasion, Rules } from './draft.ts';
import type { Effects } from './effects.ts';
import { lockState } from './load.ts';
import { saveRows } from './save.ts';
import { newestOf, recordAt, type AssetState } from '../records/state.ts';
import { transition, type AssetEvent } from './transition.ts';

type Options = Pick<Occasion, 'priority' | 'reportingWorkflow'>;

/** Locks an asset, and commits what an event makes of it. A `Refusal` has written nothing. */
export async function changeAsset(
  tx: Tx,
  rules: Rules,
  id: string,
  event: AssetEvent,
  options?: Options,
): Promise<AssetState> {
  const state = await lockState(tx, id);
  if (!state) throw noSuchAsset(id);
  return commit(tx, rules, state, event, options);
}

/** The same for an asset that is already locked. A person's change goes before bulk work, unless it says otherwise. */
export async function commit(
  tx: Tx,
  rules: Rules,
  before: AssetState,
  event: AssetEvent,
  options: Options = {},
): Promise<AssetState> {
  const { actor, caller } = tx;
  const occasion = {
    now: now(),
    actor,
    caller,
    priority: caller && PRIORITY.interactive,
    // Nobody can foresee it, so no sender can steer the sample.
    chance: randomInt(2 ** 32) / 2 ** 32,
    ...options,
  };
  for (const takenPaths: string[] = []; ;) {
    const { state, effects } = transition({ ...before, takenPaths }, event, rules, occasion);
    const taken = await claimPaths(tx, before, state);
    if (taken) takenPaths.push(taken);
    else {
      await saveRows(tx, before, state, occasion.now);
      await carryOut(tx, before, state, effects, occasion);
      for (const { arrival, ...mark } of effects.marks)
        await saveMark(tx, rules.config, { assetSeq: state.asset.seq, arrival }, mark);
      for (const outcome of effects.outcomes) await countOutcome(tx, outcome);
      if (effects.spotVerdict) await countVerdict(tx, rules.config, effects.spotVerdict);
      return state;
    }
  }
}

async function carryOut(
  tx: Tx,
  before: AssetState,
  state: AssetState,
  effects: Effects,
  { priority }: Occasion,
): Promise<void> {
  const newest = newestOf(state);
  const { asset, snapshot } = state;
  await journalAll(tx, asset, effects.entries);

  const urgency = priority === PRIORITY.bulk ? AFTERWARDS : PRIORITY.interactive;
  for (const workflowId of effects.workflowsToCancel) {
    await tx.db.deleteFrom('outbox').where('workflowId', '=', workflowId).execute();
    await enqueue(tx, workflowId, { kind: 'cancel' }, urgency);
  }
  for (const version of effects.runsToStart)
    await enqueue(tx, version.workflowId, { kind: 'start', run: runOf(version) }, version.priority);
  for (const { decision, approver, comment, id: decisionId } of effects.signals) {
    const signal = { decision, approver, comment: comment ?? undefined, decisionId };
    await enqueue(tx, newest.version.workflowId, { kind: 'decide', signal }, urgency);
  }

  await countFailures(tx, before, state);
  for (const step of effects.endedCalls) await closeCall(tx, step);
  for (const step of effects.endedSteps)
    await countStep(tx, recordAt(state, step.arrival) ?? newest, step);

  if (effects.indexes.includes('search')) await reindex(tx, newest);
  const live = effects.indexes.includes('liveSearch') && recordAt(state, snapshot?.arrival);
  if (live && snapshot) await indexSnapshot(tx, live, snapshot);
  const { unmappedTags } = newest.version;
  if (
    !isDeepStrictEqual(
      unmappedTags,
      recordAt(before, before.asset.arrival)?.version.unmappedTags ?? [],
    )
  )
    await noteUnmapped(tx, asset.seq, unmappedTags);

  if (asset.deletedAt !== before.asset.deletedAt) await outdateLessonsOf(tx.db, asset.seq);

  if (effects.withdrawnFile && asset.withdrawal)
    await markWithdrawn(tx, asset.id, effects.withdrawnFile, asset.withdrawal);
  if (effects.approvedFile) await unmarkWithdrawn(tx, asset.id, effects.approvedFile);
}
