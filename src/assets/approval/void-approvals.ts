import type { Tx } from '../../storage/catalog/catalog.ts';
import { journal } from '../../storage/catalog/journal.ts';
import type { Decision } from '../../storage/catalog/tables.ts';
import { updateVersion, type VersionRecord } from '../records/records.ts';
import { isSettled } from '../runs/runs.ts';
import { decisionsOf } from './decision-log.ts';
import type { Tally } from './verdict.ts';
import type { Withdrawal } from './withdrawals.ts';

/** The `review` of a decision that counts in none. */
const UNCOUNTED = -1;

/**
 * Call this before a change begins a new review. If the review that it ends had approvals, the asset
 * and its audit trail say that they no longer count. `next` is the version that is reviewed next.
 */
export async function noteVoidedApprovals(
  tx: Tx,
  record: VersionRecord,
  cause: string,
  next = record,
): Promise<void> {
  if (isSettled(record.version.status)) return;
  const approvers = (await decisionsOf(tx.db, record.version))
    .filter(({ decision, route }) => decision === 'approve' && route !== 'rule')
    .map(({ approver }) => approver);
  if (approvers.length === 0) return;
  const reason = `${cause} voided the approval by ${approvers.join(' and ')}. The review has begun again.`;
  await updateVersion(tx, next, { voidedApprovals: reason });
  await journal(tx, 'approvals_voided', record, { reason });
}

/** Sets aside decisions that turn out to count for no stage, so that those people can decide again. */
export async function voidUncounted(
  tx: Tx,
  record: VersionRecord,
  decisions: Decision[],
  counted: Tally['counted'],
): Promise<void> {
  for (const decision of decisions) {
    if (decision.route === 'rule' || counted.has(decision)) continue;
    const cause =
      decision.route === 'signal'
        ? 'this review takes a signal only with a proof'
        : 'no stage of theirs had been reached';
    await setAside(tx, record, decision, cause);
  }
}

/** Sets aside approvals that were given before the version showed that its file was withdrawn. */
export async function voidUnaware(
  tx: Tx,
  record: VersionRecord,
  { at }: Withdrawal,
): Promise<void> {
  const { storedAt } = record.version;
  for (const decision of await decisionsOf(tx.db, record.version)) {
    if (
      decision.decision === 'approve' &&
      (decision.decidedAt < at || decision.decidedAt < (storedAt ?? at))
    )
      await setAside(tx, record, decision, 'the file was not yet known to be withdrawn');
  }
}

async function setAside(
  tx: Tx,
  record: VersionRecord,
  { id, approver }: Decision,
  cause: string,
): Promise<void> {
  await tx.db.updateTable('decisions').set({ review: UNCOUNTED }).where('id', '=', id).execute();
  const reason = `The earlier decision by ${approver} does not count, because ${cause}.`;
  await journal(tx, 'approvals_voided', record, { reason });
}
