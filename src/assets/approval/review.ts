import type { Standing } from '../../../workflows/contract.ts';
import type { Facts } from '../../processing/rules/condition.ts';
import { now, type Tx } from '../../storage/catalog/catalog.ts';
import { journal } from '../../storage/catalog/journal.ts';
import type { Version } from '../../storage/catalog/tables.ts';
import { reindex } from '../indexing/reindex.ts';
import { metadataOf, merge } from '../metadata/layers.ts';
import {
  ofVersion,
  stepOf,
  updateStep,
  updateVersion,
  type VersionRecord,
} from '../records/records.ts';
import { releaseWindowOf } from '../release/release-window.ts';
import { findSnapshot } from '../release/released.ts';
import {
  hasOpenRun,
  isSettled,
  RUN_CLOSED,
  RUN_WAITING,
  isFinished,
  startRun,
} from '../runs/runs.ts';
import { countStep } from '../runs/step-totals.ts';
import { changesFromLive } from './changes.ts';
import { decisionsOf, insertDecision, wasLastRejected, type NewDecision } from './decision-log.ts';
import { isFlawed } from './flaws.ts';
import { stagesByRule, changesKindOfMedia } from './needed-stages.ts';
import { stagesOfAnyRule, rulesFor, type ApprovalRules } from './rules.ts';
import { takeSnapshot, narrowWindow } from './snapshot.ts';
import { asksForMore, strictest, openStages, type Stage } from './stages.ts';
import { applyStepRejection } from './step-rejection.ts';
import { tally, isSameApprover, isOpenTo, takesBareSignal, type Verdict } from './verdict.ts';
import { voidUncounted, voidUnaware } from './void-approvals.ts';
import { findWithdrawal, unmarkFile } from './withdrawals.ts';

/** The part of the configuration that approval uses. */
export interface Policy {
  approval: ApprovalRules;
  feeds?: ReadonlyMap<string, { approval?: 'auto' | 'manual' }>;
  timeZone: string;
  access?: { selfApproval: boolean };
}

export type Acceptance =
  | { kind: 'recorded'; id: string }
  | { kind: 'repeated' }
  | { kind: 'too-late'; verdict: Verdict }
  | { kind: 'held' }
  | { kind: 'unproven' }
  | { kind: 'not-theirs'; stage: Stage };

/** The `approve` step: applies the rules and any early decisions, or starts the wait. */
export async function openReview(
  tx: Tx,
  record: VersionRecord,
  policy: Policy,
  unedited?: Facts,
): Promise<Standing> {
  const { asset, version } = record;
  const [rules, { timeZone }] = [rulesFor(policy, record), policy];
  const step = stepOf(record, 'approve');
  if (step?.state === 'pending') {
    const attempts = step.attempts + 1;
    await updateStep(tx, step, {
      state: 'running',
      attempts,
      error: null,
      startedAt: step.startedAt ?? now(),
    });
  }

  const byRule = await stagesByRule(tx, rules, record, unedited);
  const wasEdited = version.status === 'approved' && version.stagesFloor !== null;
  if (wasEdited && asksForMore(byRule, strictest(version.stages, openStages(1)))) {
    // The edit has brought the asset under a stricter rule. After a mere move, its approvals still count.
    const isMove = (await changesFromLive(tx.db, record)).content.length === 0;
    await updateVersion(tx, record, {
      status: 'processing',
      review: isMove ? version.review : version.run,
    });
  }

  let verdict: Verdict | undefined = isSettled(version.status) ? version.status : undefined;
  if (verdict !== 'rejected' && (await applyStepRejection(tx, record))) verdict = 'rejected';
  if (!verdict) {
    const withdrawal = await findWithdrawal(tx.db, version);
    if (withdrawal) await voidUnaware(tx, record, withdrawal);
    const needsPerson =
      byRule.length === 0 &&
      (withdrawal !== undefined ||
        (await wasLastRejected(tx.db, version)) ||
        (await changesKindOfMedia(tx.db, version)) ||
        (await isFlawed(tx.db, record)));
    const stages = strictest(byRule, version.stagesFloor, openStages(needsPerson ? 1 : 0));
    const decisions = await decisionsOf(tx.db, version);
    const count = tally(stages, decisions);
    // An asset on hold is not approved. Lifting the hold runs this step again.
    verdict = asset.heldAt && count.verdict === 'approved' ? undefined : count.verdict;
    if (!verdict && stages.length === 0 && !asset.heldAt) {
      await insertDecision(tx, version, AUTOMATIC);
      verdict = 'approved';
    }
    if (verdict) await updateVersion(tx, record, { stages });
    else {
      await voidUncounted(tx, record, decisions, count.counted);
      await waitAt(tx, record, count.stage, { stages, ...RUN_WAITING });
    }
  }
  if (verdict) await recordVerdict(tx, record, verdict, timeZone);
  if (verdict !== 'approved') await applySendersDates(tx, record, timeZone);
  return closeRunIfDecided(tx, record);
}

/**
 * A trusted sender's dates take the live version down without a review. A new version's embargo concerns
 * only that version. Edited fields are left out, because an approver's edits have already been applied.
 */
async function applySendersDates(tx: Tx, record: VersionRecord, timeZone: string): Promise<void> {
  const live = record.version.isTrusted ? await findSnapshot(tx.db, record.asset.id) : undefined;
  if (!live) return;
  const edited = Object.fromEntries(Object.keys(record.asset.edits).map((name) => [name, null]));
  const asked = releaseWindowOf(merge([metadataOf(record), edited]), timeZone);
  const isLive = live.arrival === record.version.arrival;
  await narrowWindow(tx, record, isLive ? asked : { ...live, expiresAt: asked.expiresAt });
}

/**
 * Has a waiting version meet today's rules, if they ask for more than when its review began. Its new run
 * tells the workflow of the new stages.
 */
export async function applyStricterRules(
  tx: Tx,
  record: VersionRecord,
  rules: ApprovalRules,
): Promise<boolean> {
  const { version } = record;
  if (version.status !== 'awaiting_approval') return false;
  const byRule = await stagesByRule(tx, rules, record);
  if (!asksForMore(byRule, strictest(version.stages, openStages(1)))) return false;
  const stages = strictest(byRule, version.stagesFloor);
  const decisions = await decisionsOf(tx.db, version);
  const { stage, counted } = tally(stages, decisions);
  await voidUncounted(tx, record, decisions, counted);
  await waitAt(tx, record, stage, { stages });
  await startRun(tx, record, { priority: version.priority });
  return true;
}

/** Has the version wait at a stage. Each stage that begins is announced, so that its group hears of it. */
async function waitAt(
  tx: Tx,
  record: VersionRecord,
  at: Stage | undefined,
  more: Partial<Version> = {},
): Promise<void> {
  const { status, stage, stageGroup } = record.version;
  const next = { stage: at?.name ?? null, stageGroup: at?.group ?? null };
  const detail = { stage: next.stage, group: next.stageGroup };
  await updateVersion(tx, record, { ...more, ...next, status: 'awaiting_approval' }, detail);
  if (status !== 'awaiting_approval' || (stage === next.stage && stageGroup === next.stageGroup))
    return;
  const { review, receivedBy } = record.version;
  await reindex(tx, record);
  await journal(tx, 'asset.awaiting_approval', record, { review, receivedBy, ...detail });
}

const AUTOMATIC: NewDecision = {
  decision: 'approve',
  approver: 'approval rule',
  route: 'rule',
  groups: [],
  comment: null,
};

/**
 * Records a person's decision, whichever route it came by. A decision that arrives before the
 * `approve` step is kept for `openReview`.
 */
export async function addDecision(
  tx: Tx,
  record: VersionRecord,
  decision: NewDecision,
  policy: Policy,
): Promise<Acceptance> {
  const { version } = record;
  const [rules, { timeZone }] = [rulesFor(policy, record), policy];
  if (isSettled(version.status)) return { kind: 'too-late', verdict: version.status };

  const isApproval = decision.decision === 'approve';
  if (isApproval && record.asset.heldAt) return { kind: 'held' };

  await applyStricterRules(tx, record, rules);
  const isWaiting = version.status === 'awaiting_approval';
  const stages = (isWaiting && version.stages) || stagesOfAnyRule(rules);
  if (isWaiting && decision.route === 'signal' && !takesBareSignal(stages))
    return { kind: 'unproven' };
  const earlier = await decisionsOf(tx.db, version);
  const before = tally(stages, earlier);
  if (before.verdict) return { kind: 'too-late', verdict: before.verdict };
  const standing = isWaiting ? [...before.counted.keys()] : earlier;
  if (isApproval && standing.some((vote) => isSameApprover(vote, decision)))
    return { kind: 'repeated' };
  if (isWaiting && before.stage && !isOpenTo(before.stage, decision))
    return { kind: 'not-theirs', stage: before.stage };

  const id = await insertDecision(tx, version, decision);
  const { groups, ...detail } = decision;
  const stage = isWaiting ? version.stage : null;
  await journal({ ...tx, actor: actorOf(decision) }, 'decision', record, { ...detail, stage });
  if (isWaiting) {
    const after = tally(stages, [...earlier, decision]);
    if (after.verdict) await recordVerdict(tx, record, after.verdict, timeZone);
    else await waitAt(tx, record, after.stage);
  }
  return { kind: 'recorded', id };
}

/** Returns an open run's status for its workflow, and closes the run if it has a verdict. */
export async function closeRunIfDecided(tx: Tx, record: VersionRecord): Promise<Standing> {
  const { asset, version } = record;
  const { status, stage, stageGroup } = version;
  if (status !== 'awaiting_approval') {
    if (stepOf(record, 'approve')?.state !== 'done') return 'processing';
    await updateVersion(tx, record, RUN_CLOSED);
    // Any step that is left follows the approval. It gets a run of its own.
    if (status === 'approved' && !record.steps.every(isFinished))
      await startRun(tx, record, { priority: version.priority });
  }
  const stages = version.stages ?? [];
  const hasGroups = stages.some(({ group }) => group !== null);
  if (!hasGroups && asset.status === status) return status;
  const index = stages.findIndex(({ name, group }) => name === stage && group === stageGroup);
  return { status, assetStatus: asset.status, ...(hasGroups && index >= 0 && { stages, index }) };
}

/**
 * Whether a metadata change needs a new review. A rejected version stays rejected, even if the
 * rejection has not been applied yet. The exception is a file that was approved earlier: then only
 * its metadata was rejected, so new metadata is reviewed.
 */
export async function needsNewReview({ db }: Tx, { version }: VersionRecord): Promise<boolean> {
  const decisions = await decisionsOf(db, version);
  // A rejection that is yet to be applied may turn out not to count, so it must not keep approvals standing.
  const isRejected =
    version.status === 'rejected' ||
    (decisions.length > 0 && decisions.every(({ decision }) => decision === 'reject'));
  if (!isRejected) return true;
  const live = await db
    .selectFrom('snapshots')
    .select('version')
    .where(ofVersion(version))
    .execute();
  return live.length > 0;
}

async function recordVerdict(
  tx: Tx,
  record: VersionRecord,
  verdict: Verdict,
  timeZone: string,
): Promise<void> {
  const step = stepOf(record, 'approve');
  const hasChanged = record.version.status !== verdict;
  const finishedAt = hasChanged ? now() : (step?.finishedAt ?? now());
  if (step) await updateStep(tx, step, { state: 'done', error: null, finishedAt });
  const decisions = await decisionsOf(tx.db, record.version);
  const deciding = decisions.findLast(
    ({ decision }) => (decision === 'reject') === (verdict === 'rejected'),
  );
  const by = { ...tx, actor: deciding ? actorOf(deciding) : tx.actor };
  await updateVersion(
    by,
    record,
    // The workflow has work to do again, so the sweep must resume checking that it is running.
    {
      status: verdict,
      stage: null,
      stageGroup: null,
      ...(verdict === 'approved' && { stagesFloor: null }),
      voidedApprovals: null,
      ...(hasOpenRun(record.version) && { checkAt: now() }),
    },
    { comment: deciding?.comment ?? null },
  );
  if (verdict === 'approved') await takeSnapshot(tx, record, timeZone, hasChanged);
  if (verdict === 'approved' && hasChanged) await unmarkFile(tx, record.version);
  if (step && hasChanged) await countStep(tx, record, step);
}

function actorOf({ approver, route }: NewDecision): string {
  if (route === 'step') return `step ${approver}`;
  return route === 'signal' ? `${approver} (unverified)` : approver;
}
