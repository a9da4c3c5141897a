import type { Version } from '../../storage/catalog/tables.ts';
import { hasRole, type Caller } from '../access/caller.ts';
import { approvalsIn } from '../approval/stages.ts';
import { takesBareSignal, tally } from '../approval/verdict.ts';
import { actionsOpenTo, type Asking, type ActionName } from '../life-cycle/actions.ts';
import { approvesAlone } from '../life-cycle/events/edit.ts';
import { approversSoFar } from '../life-cycle/review.ts';
import {
  newestOf,
  incomingOf,
  decisionsOn,
  type RecordedDecision,
  type AssetState,
} from '../records/state.ts';
import type { AssetView } from './asset-schema.ts';

/** Where a version's review stands. `decisions` are those of the current review. */
export function reviewView(
  { status, stage, stages }: Version,
  decisions: RecordedDecision[],
): Pick<AssetView, 'approvalsNeeded' | 'stage' | 'stages' | 'signalNeedsProof' | 'decisions'> {
  const counted = [...tally(stages ?? [], decisions).counted];
  return {
    approvalsNeeded: stages && approvalsIn(stages),
    stage: status === 'awaiting_approval' ? stage : null,
    stages: (stages ?? []).map((each) => ({
      ...each,
      approvedBy: counted.filter(([, its]) => its === each).map(([{ approver }]) => approver),
    })),
    signalNeedsProof: status === 'awaiting_approval' ? !takesBareSignal(stages ?? []) : undefined,
    decisions: decisions.map((decision) => ({
      ...decision,
      route: decision.route === 'proof' ? 'signal' : decision.route,
      verified: decision.route !== 'signal',
    })),
  };
}

export function proposalView(state: AssetState): AssetView['proposal'] {
  const { asset, version } = newestOf(state);
  if (asset.proposedBy === null) return null;
  const isRejected = version.status === 'rejected';
  const rejection = decisionsOn(state, version).findLast(({ decision }) => decision === 'reject');
  return { by: asset.proposedBy, isRejected, reason: (isRejected && rejection?.comment) || null };
}

export function progressOf(state: AssetState): AssetView['progress'] {
  const { asset, version } = newestOf(state);
  if (asset.heldAt ?? asset.retiredAt) return undefined;
  if (incomingOf(state)?.version.status === 'processing') return 'processing';
  if (version.status !== 'approved') return version.status;
  // An edit that needs no review is not live until the steps that it outdated have run.
  return asset.proposedRevision === null ? undefined : 'processing';
}

export type Permissions = Pick<AssetView, 'actions' | 'may' | 'editNeedsReview' | 'editVoids'>;

export function permissionsView(
  asking: Asking & { caller: Caller },
  visibility: 'whole' | 'released',
): Permissions {
  const { caller, config, asset } = asking;
  const actions = actionsOpenTo(asking);
  const has = (action: ActionName): boolean => actions.includes(action);
  const editNeedsReview = !approvesAlone(asking, config, caller);
  return {
    actions,
    editNeedsReview,
    editVoids: editNeedsReview && visibility === 'whole' ? approversSoFar(asking) : [],
    may: {
      edit: has('edit'),
      decide: hasRole(caller, 'approver'),
      approve: has('approve'),
      reject: has('reject'),
      resubmit: has('resubmit'),
      retry:
        caller.role === 'admin' ||
        (hasRole(caller, 'contributor') && asset.uploadedBy === caller.name),
      liftHold: has('lift'),
      share: has('share'),
      operate: caller.role === 'admin',
    },
  };
}
