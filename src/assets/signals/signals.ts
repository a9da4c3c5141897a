import type { Run, DecideSignal, Standing } from '../../../workflows/contract.ts';
import { Refusal } from '../../platform/errors.ts';
import { Catalog, type Tx } from '../../storage/catalog/catalog.ts';
import { journal } from '../../storage/catalog/journal.ts';
import { revoke } from '../access/credentials.ts';
import { commit } from '../life-cycle/commit.ts';
import type { Rules } from '../life-cycle/draft.ts';
import { lockState } from '../life-cycle/load.ts';
import { newestOf, type AssetState } from '../records/state.ts';
import { lockAsset, findRecord } from '../records/records.ts';
import { closeIfDecided } from '../runs/runs.ts';
import type { Services } from '../services.ts';
import { holderOfProof } from './proofs.ts';

/**
 * Handles a `decide` signal that reached a workflow. The signal either repeats a decision that the API
 * has already recorded, or was sent directly to Temporal.
 */
export function acceptSignal(
  services: Services,
  run: Run,
  signal: DecideSignal,
): Promise<Standing> {
  return services.catalog.write(async (tx) => {
    const state = await lockState(tx, run.assetId);
    if (!state) return 'superseded';
    const isEcho = state.decisions.some(({ id }) => id === signal.decisionId);
    const reason = isEcho ? undefined : await addSignal(tx, services, run, signal, state);
    const { decision, approver, comment = null } = signal;
    if (reason)
      await journal(tx, 'signal_ignored', newestOf(state), {
        decision,
        approver,
        comment,
        route: 'signal',
        reason,
      });
    return closeIfDecided(tx, services, run);
  });
}

/** Returns why the signal was ignored, if it was. */
async function addSignal(
  tx: Tx,
  rules: Rules,
  run: Run,
  signal: DecideSignal,
  found: AssetState,
): Promise<string | undefined> {
  const { version } = newestOf(found);
  // A signal to a run that has just been replaced still counts, if the content is the same.
  if (run.arrival !== version.arrival || run.number < version.review)
    return 'The asset has changed since that review.';
  const state = await commit(tx, rules, found, { type: 'restage' });

  const { decision, proof, comment = null } = signal;
  const caller = proof ? await holderOfProof(tx.db, proof, version) : undefined;
  if (proof && !caller) return 'Its proof is used up, has expired, or is for another review.';
  // Whoever reads the workflow's history sees the proof, so it must not work a second time.
  if (proof) await revoke(tx.db, proof);
  const sender = caller
    ? ({ approver: caller.name, route: 'proof', groups: caller.groups } as const)
    : ({ approver: signal.approver, route: 'signal' } as const);
  try {
    await commit({ ...tx, caller }, rules, state, {
      type: 'decide',
      vote: { decision, comment, groups: [], ...sender },
    });
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

/** Records a signal that the workflow could not parse. */
export function recordIgnoredSignal(catalog: Catalog, run: Run, reason: string): Promise<void> {
  return catalog.write(async (tx) => {
    const asset = await lockAsset(tx, run.assetId);
    const record = asset && (await findRecord(tx.db, asset, run.arrival));
    if (record) await journal(tx, 'signal_ignored', record, { reason });
  });
}
