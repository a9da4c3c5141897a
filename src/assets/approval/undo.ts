import { Refusal } from '../../platform/errors.ts';
import type { Catalog } from '../../storage/catalog/catalog.ts';
import { journal } from '../../storage/catalog/journal.ts';
import { changeAsset } from '../access/change-asset.ts';
import { updateVersion } from '../records/records.ts';
import { findSnapshot } from '../release/released.ts';
import { redoSteps, startRun } from '../runs/runs.ts';
import { skippedCustomSteps, rejectionsOf } from '../runs/step-outputs.ts';
import { insertDecision, NO_REVIEW, type NewDecision } from './decision-log.ts';
import { dropSnapshot } from './snapshot.ts';
import { strictest, openStages } from './stages.ts';
import { overruleSteps } from './step-rejection.ts';
import { noteVoidedApprovals } from './void-approvals.ts';
import { markLiveFileWithdrawn } from './withdrawals.ts';

type UndoRequest = Omit<NewDecision, 'decision' | 'groups'>;

/**
 * Unpublishes an asset. The review of its newest version begins again, so that only people who can see
 * the withdrawal and its reason bring it back.
 */
export function withdrawApproval(catalog: Catalog, id: string, by: UndoRequest): Promise<void> {
  return changeAsset(catalog, id, async (tx, record) => {
    if (!(await findSnapshot(tx.db, id)))
      throw new Refusal('conflict', 'No approval of it stands.');
    await insertDecision(
      tx,
      { ...record.version, review: NO_REVIEW },
      { ...by, decision: 'reject', groups: [] },
    );
    await markLiveFileWithdrawn(tx, id, { by: by.approver, comment: by.comment });
    await dropSnapshot(tx, record);
    if (record.version.status !== 'rejected') {
      await noteVoidedApprovals(tx, record, 'A withdrawal');
      await redoSteps(tx, record, { newReview: true });
    }
    await journal(tx, 'asset.withdrawn', record, { comment: by.comment });
  });
}

export function reopenRejection(
  catalog: Catalog,
  id: string,
  { comment }: UndoRequest,
): Promise<void> {
  return changeAsset(catalog, id, async (tx, record) => {
    if (record.version.status !== 'rejected') throw new Refusal('conflict', 'It is not rejected.');
    await overruleSteps(tx, record);
    await startRun(tx, record, { newReview: true, redo: skippedCustomSteps(record) });
    await journal(tx, 'reopened', record, { comment });
  });
}

/** Sends a rejected asset back to review. It needs at least the stages that it was rejected under, and a
 * step that rejected it is asked again. */
export function resubmit(catalog: Catalog, id: string, { comment }: UndoRequest): Promise<void> {
  return changeAsset(catalog, id, async (tx, record) => {
    const { status, stages } = record.version;
    if (status !== 'rejected') throw new Refusal('conflict', 'It is not rejected.');
    await updateVersion(tx, record, { stagesFloor: strictest(stages, openStages(1)) });
    const redo = [...rejectionsOf(record).map(({ step }) => step), ...skippedCustomSteps(record)];
    await startRun(tx, record, { newReview: true, redo });
    await journal(tx, 'resubmitted', record, { comment });
  });
}
