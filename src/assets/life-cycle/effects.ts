import { isDeepStrictEqual } from 'node:util';
import type { Metadata } from '../../platform/metadata.ts';
import type { SearchIndex } from '../../storage/catalog/catalog.ts';
import type { EntryType } from '../../storage/catalog/journal.ts';
import type { Version, Step } from '../../storage/catalog/tables.ts';
import type { Outcome } from '../checks/outcomes.ts';
import { publicChangeBetween } from '../galleries/public-change.ts';
import { outcomesOf } from './checking.ts';
import { isFinished, isSettled, type VersionRecord } from '../records/records.ts';
import { isBuiltIn } from '../steps/custom-steps.ts';
import { availability } from '../release/availability.ts';
import type { Note, Draft } from './draft.ts';
import { isByRequest } from './events/decide.ts';
import { actorOf } from './review.ts';
import { EDITED } from './revisions.ts';
import {
  newestOf,
  recordAt,
  isSameIn,
  decisionsOn,
  type RecordedDecision,
  type AssetState,
} from '../records/state.ts';

/** What must be done about a change of state. It follows from comparing the states before and after. */
export interface Effects {
  entries: (Note & { version: Version })[];
  workflowsToCancel: string[];
  runsToStart: Version[];
  /** Decisions that a workflow has yet to hear of. */
  signals: RecordedDecision[];
  /** Steps that have finished or failed, for the statistics. */
  endedSteps: Step[];
  /** Custom steps whose calls to their services no longer count. */
  endedCalls: Step[];
  indexes: SearchIndex[];
  marks: Draft['marks'];
  outcomes: Outcome[];
  spotVerdict: Draft['spotVerdict'];
  /** A file that is withdrawn from here on, or that no longer is. */
  withdrawnFile?: string | null;
  approvedFile?: string | null;
}

const LEAVES = ['arrival', 'name', 'path', 'metadata', 'terms', 'tags'] as const;
const WINDOW = ['embargoUntil', 'expiresAt', 'blockedBy', 'changesAt'] as const;
const SEARCHED_ON_ASSET = [
  'arrival',
  'status',
  'path',
  'externalId',
  'uploadedBy',
  ...EDITED,
] as const;
const SEARCHED_ON_VERSION = [
  'name',
  'type',
  'bytes',
  'width',
  'height',
  'text',
  'tags',
  'tagging',
  'terms',
  'stageGroup',
  'supplied',
  'lookedUp',
  'sidecar',
  'embedded',
  'carried',
  'derived',
  'ruled',
  'stepOutputs',
  'described',
  'quality',
  'titleMatch',
  'failedChecks',
] as const;

export function effectsOf(before: AssetState, after: Draft): Effects {
  const { asset, version } = newestOf(after);
  const earlier = (arrival: number): VersionRecord | undefined => recordAt(before, arrival);
  const isOpen = (record: VersionRecord | undefined): boolean =>
    (record?.version.runState ?? 'closed') !== 'closed';
  const isReplaced = ({ version: old }: VersionRecord): boolean =>
    recordAt(after, old.arrival)?.version.workflowId !== old.workflowId;
  const endedSteps = after.records.flatMap(({ version: { arrival }, steps }) =>
    steps.filter(
      ({ name, finishedAt }) =>
        finishedAt &&
        finishedAt !== earlier(arrival)?.steps.find((step) => step.name === name)?.finishedAt,
    ),
  );

  const isLiveAlike = !after.snapshot || isSameIn(LEAVES, before.snapshot, after.snapshot);
  const isWithdrawn = asset.withdrawal?.at === after.now && before.snapshot && !after.snapshot;
  return {
    entries: entriesOf(before, after, endedSteps),
    workflowsToCancel: before.records
      .filter(
        (old) =>
          isOpen(old) &&
          (after.stoppedWorkflows.includes(old.version.workflowId) || isReplaced(old)),
      )
      .map((old) => old.version.workflowId)
      .filter((id) => id !== after.reportingWorkflow),
    runsToStart: after.records
      .filter(
        (record) =>
          isOpen(record) &&
          record.version.workflowId !== earlier(record.version.arrival)?.version.workflowId,
      )
      .map((record) => record.version),
    signals: after.decisions.slice(before.decisions.length).filter(isByRequest),
    endedSteps,
    endedCalls: [...endedSteps, ...after.redoneSteps].filter(({ name }) => !isBuiltIn(name)),
    indexes: [
      ...(needsIndexing(before, after) ? ['search' as const] : []),
      ...(isLiveAlike ? [] : ['liveSearch' as const]),
    ],
    marks: after.marks,
    outcomes: outcomesOf(before, after),
    spotVerdict: after.spotVerdict,
    withdrawnFile: isWithdrawn ? earlier(before.snapshot?.arrival ?? 0)?.version.sha256 : undefined,
    approvedFile:
      isNewlyApproved(before, after) && after.withdrawnFiles.length > 0
        ? version.sha256
        : undefined,
  };
}

/** A run's last steps follow each other at once, so what they find is indexed together, by whatever comes after them. */
function needsIndexing(before: AssetState, after: Draft): boolean {
  const [was, is] = [recordAt(before, after.asset.arrival), newestOf(after)];
  if (!isSameIn(SEARCHED_ON_ASSET, before.asset, after.asset)) return true;
  if (after.reportingWorkflow && isAtLastSteps(is)) return false;
  return !was || isAtLastSteps(was) || !isSameIn(SEARCHED_ON_VERSION, was.version, is.version);
}

function isAtLastSteps({ version, steps }: VersionRecord): boolean {
  const isLast = ({ name }: Step): boolean => name === 'mapTaxonomy' || name === 'approve';
  return version.runState === 'working' && steps.every((it) => isFinished(it) || isLast(it));
}

function isNewlyApproved(before: AssetState, after: AssetState): boolean {
  const { version } = newestOf(after);
  const was = recordAt(before, version.arrival)?.version;
  if (version.status !== 'approved' || after.asset.proposedRevision !== null) return false;
  const isSameApproval =
    before.snapshot?.arrival === version.arrival && before.snapshot.basis.review === version.review;
  // After a move under a stricter rule, the same review is approved a second time.
  return !isSameApproval || (was?.review === version.review && was.status !== 'approved');
}

function entriesOf(before: AssetState, after: Draft, endedSteps: Step[]): Effects['entries'] {
  const { asset, version: newest } = newestOf(after);
  const entries = after.notes.map((each) => ({ ...each, version: newest }));
  const add = (
    type: EntryType,
    detail: Metadata = {},
    version = newest,
    actor = after.actor,
  ): void => void entries.push({ type, detail, version, actor });
  const has = (key: 'deletedAt' | 'retiredAt' | 'expiredAt', state: AssetState): boolean =>
    state.asset[key] !== null;

  if (asset.path !== null && asset.path !== before.asset.path)
    add('moved', { from: before.asset.path, to: asset.path });
  for (const { version, steps } of after.records) {
    for (const { name, state, error } of steps.filter((step) => endedSteps.includes(step)))
      if (state === 'failed') add('asset.failed', { step: name, error }, version);

    const { status, review, stage, stageGroup: group } = version;
    const isSame = isSameIn(
      ['status', 'review', 'stage', 'stageGroup'],
      recordAt(before, version.arrival)?.version,
      version,
    );
    if (status === 'approved' ? version !== newest || !isNewlyApproved(before, after) : isSame)
      continue;
    // It is the author of a change who hears of its verdict.
    const detail = {
      review,
      receivedBy: asset.proposedBy ?? before.asset.proposedBy ?? version.receivedBy,
    };
    const deciding = decisionsOn(after, version).findLast(
      ({ decision }) => (decision === 'reject') === (status === 'rejected'),
    );
    if (isSettled(status))
      add(
        `asset.${status}`,
        { ...detail, comment: deciding?.comment ?? null },
        version,
        deciding && actorOf(deciding),
      );
    if (status === 'awaiting_approval')
      add('asset.awaiting_approval', { ...detail, stage, group }, version);
    if (status === 'cancelled') add('asset.cancelled', detail, version);
  }

  for (const [key, type] of [
    ['deletedAt', 'asset.deleted'],
    ['retiredAt', 'asset.retired'],
    ['expiredAt', 'asset.expired'],
  ] as const) {
    if (has(key, after) && !has(key, before)) add(type);
    if (has(key, before) && !has(key, after) && key !== 'expiredAt') add('asset.restored');
  }
  const isPublic = availability(after, after.now) === 'public';
  const { changesAt, embargoUntil } = before.snapshot ?? {};
  if (isPublic && changesAt && changesAt === embargoUntil && changesAt <= after.now)
    add('released');

  // Targets follow this one entry, whatever has caused it.
  const isAlike =
    availability(before, after.now) === availability(after, after.now) &&
    isSameIn([...LEAVES, ...WINDOW], before.snapshot, after.snapshot) &&
    isDeepStrictEqual(before.liveRenditions, after.liveRenditions);
  if ((before.snapshot ?? after.snapshot) && (!isAlike || isNewlyApproved(before, after)))
    add('snapshot', publicChangeBetween(before, after, after.config, after.now));
  return entries;
}
