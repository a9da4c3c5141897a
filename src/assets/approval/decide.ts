import type { DecideSignal, Run, Standing } from '../../../workflows/contract.ts';
import { Refusal } from '../../platform/errors.ts';
import type { Catalog, Tx } from '../../storage/catalog/catalog.ts';
import { journal } from '../../storage/catalog/journal.ts';
import { enqueue } from '../../storage/catalog/outbox.ts';
import { mayApprove } from '../access/caller.ts';
import {
  changeAsset,
  requireExpectedVersion,
  type ExpectedVersion,
} from '../access/change-asset.ts';
import { revoke } from '../access/credentials.ts';
import { isInside, placeOf } from '../metadata/places.ts';
import type { VersionRecord } from '../records/records.ts';
import { endOf, lockRun } from '../runs/runs.ts';
import type { NewDecision } from './decision-log.ts';
import { holderOfProof } from './proofs.ts';
import { addDecision, closeRunIfDecided, type Acceptance, type Policy } from './review.ts';

/** Records an authenticated user's decision. It is committed before the workflow is signalled. */
export function decide(
  catalog: Catalog,
  policy: Policy,
  assetId: string,
  { version, review, ...decision }: Omit<NewDecision, 'groups'> & ExpectedVersion,
): Promise<void> {
  return changeAsset(catalog, assetId, async (tx, record) => {
    const { number, status } = record.version;
    requireExpectedVersion(record, { version, review });
    if (status === 'failed' || status === 'cancelled') {
      throw new Refusal('conflict', `The asset's status is ${status}. Retry it first.`);
    }

    if (
      decision.decision === 'approve' &&
      tx.caller &&
      !mayApprove(tx.caller, record.asset, policy.access?.selfApproval ?? false)
    ) {
      throw new Refusal('forbidden', 'This is your own upload, so someone else has to approve it.');
    }

    const acceptance = await addDecision(
      tx,
      record,
      { ...decision, groups: tx.caller?.groups ?? [] },
      policy,
    );
    if (acceptance.kind === 'held')
      throw new Refusal('conflict', 'It is on hold, so it cannot be approved.');
    if (acceptance.kind === 'not-theirs') {
      const { name, group } = acceptance.stage;
      throw new Refusal(
        'forbidden',
        `It waits at the stage ${name}, which only the group ${group} may decide.`,
      );
    }
    if (acceptance.kind === 'too-late') {
      throw new Refusal('conflict', `Version ${number} is already ${acceptance.verdict}.`);
    }
    if (acceptance.kind !== 'recorded') return;
    const signal: DecideSignal = {
      decision: decision.decision,
      approver: decision.approver,
      comment: decision.comment ?? undefined,
      decisionId: acceptance.id,
    };
    await enqueue(tx, record.version.workflowId, { kind: 'decide', signal });
  });
}

/**
 * Handles a `decide` signal that reached a workflow. The signal either repeats a decision that
 * `decide` has already recorded, or was sent directly to Temporal.
 */
export function acceptSignal(
  catalog: Catalog,
  policy: Policy,
  run: Run,
  signal: DecideSignal,
): Promise<Standing> {
  return catalog.write(async (tx) => {
    const record = await lockRun(tx, run);
    if (!record) return 'superseded';
    const { asset, version } = record;

    const echoed = await tx.db
      .selectFrom('decisions')
      .select('id')
      .where('id', '=', signal.decisionId ?? '')
      .executeTakeFirst();
    // A signal to a run that has just been replaced still counts, if the content is the same.
    const isCurrent =
      !asset.deletedAt &&
      !asset.retiredAt &&
      version.arrival >= asset.arrival &&
      run.number >= version.review;
    if (!echoed) {
      const reason =
        isCurrent && version.status !== 'cancelled'
          ? await addSignal(tx, record, signal, policy)
          : 'the asset has changed, or is no longer up for review';
      const { decision, approver, comment = null } = signal;
      if (reason)
        await journal(tx, 'signal_ignored', record, {
          decision,
          approver,
          comment,
          route: 'signal',
          reason,
        });
    }
    return endOf(run, record) ?? closeRunIfDecided(tx, record);
  });
}

/** Returns why the signal was ignored, if it was. */
async function addSignal(
  tx: Tx,
  record: VersionRecord,
  { decision, approver, comment, proof }: DecideSignal,
  policy: Policy,
): Promise<string | undefined> {
  const said = { decision, comment: comment ?? null };
  if (!proof)
    return whyIgnored(
      await addDecision(tx, record, { ...said, approver, route: 'signal', groups: [] }, policy),
    );

  const { asset, version } = record;
  const holder = await holderOfProof(tx.db, proof, version);
  if (!holder) return 'its proof is used up, has expired, or is for another review';
  const allowsOwn = decision === 'reject' || (policy.access?.selfApproval ?? false);
  if (!isInside(holder.folders, placeOf(asset)) || !mayApprove(holder, asset, allowsOwn))
    return `${holder.name}, whose proof it has, may not ${decision} this asset`;
  // Whoever reads the workflow's history sees the proof, so it must not work a second time.
  await revoke(tx.db, proof);
  const proven = { ...said, approver: holder.name, route: 'proof', groups: holder.groups } as const;
  return whyIgnored(await addDecision(tx, record, proven, policy));
}

function whyIgnored(acceptance: Acceptance): string | undefined {
  switch (acceptance.kind) {
    case 'recorded':
      return undefined;
    case 'too-late':
      return `the version is already ${acceptance.verdict}`;
    case 'held':
      return 'the asset is on hold';
    case 'unproven':
      return 'this review takes a signal only with a proof. Get one in the hub, or with `millrace proof`';
    case 'not-theirs':
      return `it is from no approver of the group ${acceptance.stage.group}, whose stage this is`;
    case 'repeated':
      return 'that approver, or another signal, has approved already';
  }
}

/** Records a signal that the workflow could not parse. */
export function recordIgnoredSignal(catalog: Catalog, run: Run, reason: string): Promise<void> {
  return catalog.write(async (tx) => {
    const record = await lockRun(tx, run);
    if (record) await journal(tx, 'signal_ignored', record, { reason });
  });
}
