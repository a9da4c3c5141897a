import { Refusal } from '../../platform/errors.ts';
import type { Timestamp, Publication, Hold } from '../../storage/catalog/tables.ts';
import {
  ADMIN,
  hasRole,
  visibilityOf,
  mayApprove,
  type Caller,
  type Role,
} from '../access/caller.ts';
import { stagesOfAnyRule, rulesFor } from '../approval/rules.ts';
import {
  isSameApprover,
  tally,
  takesBareSignal,
  isOpenTo,
  type Vote,
} from '../approval/verdict.ts';
import { placeOf, isInside } from '../metadata/places.ts';
import { isFinished, isSettled, type VersionRecord } from '../records/records.ts';
import type { Config } from '../services.ts';
import { availability } from '../release/availability.ts';
import type { Rules, Occasion } from './draft.ts';
import { hasRejectedProposal } from './revisions.ts';
import { isStopped } from './runs.ts';
import { newestOf, decisionsOn, newestAndIncoming, type AssetState } from '../records/state.ts';

// What a person may do to an asset now. Events check these same rules, so a button that the hub offers
// is one that works.

/** A refusal, before it is made into an error. */
type Obstacle = ConstructorParameters<typeof Refusal>;

interface Situation extends VersionRecord {
  state: AssetState;
  config: Config;
  caller: Caller;
  now: Timestamp;
}

interface Action {
  role: Role;
  /** It also applies to an asset that is in one of these states. */
  also?: ('retired' | 'deleted')[];
  obstacle?: (situation: Situation) => Obstacle | undefined | false;
}

const conflict = (message: string): Obstacle => ['conflict', message];
const unlessRejected: Action['obstacle'] = ({ version }) =>
  version.status !== 'rejected' && conflict('It is not rejected.');

const ACTIONS = {
  edit: { role: 'contributor', obstacle: othersProposal },
  sendVersion: { role: 'contributor', obstacle: othersProposal },
  move: { role: 'approver' },
  share: {
    role: 'contributor',
    obstacle: ({ state, now }) =>
      availability(state, now) !== 'public' && conflict('It is not public.'),
  },
  approve: {
    role: 'approver',
    obstacle: (it) =>
      ownUpload(it) ?? obstacleToVote(it.state, it.config, voteBy(it.caller, 'approve')),
  },
  reject: {
    role: 'approver',
    obstacle: (it) => obstacleToVote(it.state, it.config, voteBy(it.caller, 'reject')),
  },
  reopen: { role: 'approver', obstacle: unlessRejected },
  resubmit: {
    role: 'contributor',
    obstacle: (it) =>
      unlessRejected(it) ||
      (!isTheirs(it) && ['forbidden', 'Only its sender or its author can send it back.']),
  },
  withdraw: {
    role: 'approver',
    also: ['retired', 'deleted'],
    obstacle: ({ state }) => !state.snapshot && conflict('No approval of it stands.'),
  },
  spotCheck: {
    role: 'approver',
    obstacle: ({ asset, caller, config }) =>
      asset.spotCheck
        ? !mayApprove(caller, asset, config.access.selfApproval) && [
            'forbidden',
            'This is your own upload, so someone else has to check it.',
          ]
        : conflict(
            'It does not wait for a spot check. A verdict on a picture that someone chose would bias the error rate.',
          ),
  },
  hold: { role: 'approver', also: ['retired', 'deleted'] },
  lift: { role: 'approver', also: ['retired', 'deleted'], obstacle: obstacleToLift },
  retry: { role: 'contributor', obstacle: obstacleToRetry },
  cancel: {
    role: 'admin',
    also: ['retired'],
    obstacle: ({ asset, version, steps }) =>
      asset.incoming === null &&
      (version.runState === 'closed' || steps.every(isFinished)) &&
      conflict(`Nothing is running: its status is ${version.status}.`),
  },
  reprocess: {
    role: 'admin',
    obstacle: ({ version }) =>
      version.status === 'cancelled' && conflict('The asset is cancelled. Retry it first.'),
  },
  delete: { role: 'admin', also: ['retired'] },
  restore: {
    role: 'admin',
    also: ['retired', 'deleted'],
    obstacle: ({ asset }) =>
      !asset.deletedAt && !asset.retiredAt && conflict('The asset is neither deleted nor retired.'),
  },
  purge: {
    role: 'admin',
    also: ['retired', 'deleted'],
    obstacle({ asset }): Obstacle | false {
      if (asset.heldAt) return conflict('It is on hold, so it cannot be purged.');
      return !asset.deletedAt && conflict('Only a deleted asset can be purged. Delete it first.');
    },
  },
} satisfies Record<string, Action>;

export type ActionName = keyof typeof ACTIONS;
export const ACTION_NAMES = Object.keys(ACTIONS) as ActionName[];

/** The state, with what an action's rules need besides. With no caller, Millrace itself acts. */
export type Asking = AssetState & Pick<Rules, 'config'> & Pick<Occasion, 'caller' | 'now'>;

export function actionsOpenTo(asking: Asking): ActionName[] {
  return ACTION_NAMES.filter((name) => !obstacleTo(name, asking));
}

export function requireAction(asking: Asking, name: ActionName): void {
  const obstacle = obstacleTo(name, asking);
  if (obstacle) throw new Refusal(...obstacle);
}

function obstacleTo(name: ActionName, state: Asking): Obstacle | undefined {
  const { asset, snapshot, config, now, caller = ADMIN } = state;
  const { role, also = [], obstacle }: Action = ACTIONS[name];
  // A takedown reaches what is live in the caller's folders, and what could be restored there.
  const isReached =
    role === 'approver' && also.includes('deleted')
      ? [placeOf(asset), snapshot?.path ?? null].some((path) => isInside(caller.folders, path))
      : false;
  if (!(isReached && hasRole(caller, role)) && !visibilityOf(caller, asset, snapshot, now))
    return ['not-found', `There is no asset ${asset.id}.`];
  if (!hasRole(caller, role)) return ['forbidden', `This needs the role ${role}.`];
  if (asset.deletedAt && !also.includes('deleted'))
    return ['not-found', `Asset ${asset.id} is deleted; it can be restored.`];
  if (asset.retiredAt && !also.includes('retired'))
    return conflict('Its feed has retired the asset. Restore it first.');
  return obstacle?.({ ...newestOf(state), state, config, caller, now }) || undefined;
}

function isTheirs({ asset, caller }: Situation): boolean {
  return hasRole(caller, 'approver') || [asset.uploadedBy, asset.proposedBy].includes(caller.name);
}

/** Someone who sees only what is live would undo or reveal a change that they cannot see. */
function othersProposal(situation: Situation): Obstacle | undefined {
  const { asset, state, caller } = situation;
  const isFree = asset.proposedRevision === null || hasRejectedProposal(state);
  if (isFree || (isTheirs(situation) && isInside(caller.folders, placeOf(asset)))) return undefined;
  return [
    'forbidden',
    'This asset has a change that is not approved. Ask an approver to settle that first.',
  ];
}

function ownUpload({ asset, caller, config, version }: Situation): Obstacle | undefined {
  if (mayApprove(caller, asset, config.access.selfApproval) || isSettled(version.status))
    return undefined;
  return ['forbidden', 'This is your own upload, so someone else has to approve it.'];
}

export function voteBy({ name, groups }: Caller, decision: Vote['decision']): Vote {
  return { decision, approver: name, route: 'api', groups };
}

/** Whether this approver has approved the newest version already, so that they would count twice. */
export function isRepeated(state: AssetState, vote: Vote): boolean {
  const { version } = newestOf(state);
  if (vote.decision !== 'approve' || isSettled(version.status)) return false;
  return decisionsOn(state, version).some(
    (other) => other.decision === 'approve' && isSameApprover(other, vote),
  );
}

/** A decision that comes before the review is kept, unless it is already known to be out of turn. */
export function obstacleToVote(
  state: AssetState,
  config: Config,
  vote: Vote,
): Obstacle | undefined {
  const newest = newestOf(state);
  const { status, number, stages, stagesFloor } = newest.version;
  if (status === 'failed' || status === 'cancelled')
    return conflict(`The asset's status is ${status}. Retry it first.`);

  const decisions = decisionsOn(state, newest.version);
  const isWaiting = status === 'awaiting_approval';
  const most = (isWaiting && stages) || stagesOfAnyRule(rulesFor(config, newest));
  const verdict = isSettled(status) ? status : tally(most, decisions).verdict;
  if (vote.decision === 'approve' && state.asset.heldAt && !isSettled(status))
    return conflict('It is on hold, so it cannot be approved.');
  if (verdict) return conflict(`Version ${number} is already ${verdict}.`);
  if (isRepeated(state, vote))
    return conflict('That approver, or another signal, has approved already.');

  const known = (isWaiting ? stages : stages && stagesFloor) ?? [];
  if (vote.route === 'signal' && !takesBareSignal(known))
    return [
      'forbidden',
      'This review takes a signal only with a proof. Get one in the hub, or with `millrace proof`.',
    ];
  const { stage } = tally(known, decisions);
  if (!stage || isOpenTo(stage, vote)) return undefined;
  return [
    'forbidden',
    `It waits at the stage ${stage.name}, which only the group ${stage.group} may decide.`,
  ];
}

function hasFailed({ state, removingSince }: Publication): boolean {
  return state === 'failed' || removingSince !== null;
}

export function mayLift(caller: Caller, { placedBy, groups }: Hold): boolean {
  const isTheirs =
    groups.length > 0
      ? groups.some((group) => caller.groups.includes(group))
      : placedBy === caller.name;
  return isTheirs || caller.role === 'admin';
}

function obstacleToLift({ state: { holds }, caller }: Situation): Obstacle | undefined {
  const [first] = holds;
  if (!first) return conflict('It is not on hold.');
  if (holds.some((hold) => mayLift(caller, hold))) return undefined;
  const who = first.groups.length > 0 ? `the group ${first.groups.join(' or ')}` : first.placedBy;
  return ['forbidden', `Only ${who}, or an admin, can lift this hold.`];
}

function obstacleToRetry({ asset, version, state, caller }: Situation): Obstacle | undefined {
  if (
    caller.role !== 'admin' &&
    (asset.uploadedBy !== caller.name || version.status === 'cancelled')
  )
    return ['forbidden', "Only an admin can retry a cancelled asset, or someone else's."];
  if (state.publications.some(hasFailed) || newestAndIncoming(state).some(isStopped))
    return undefined;
  return conflict(`Nothing has failed: its status is ${version.status}.`);
}
