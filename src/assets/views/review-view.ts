import type { Asset, Decision, Version } from '../../storage/catalog/tables.ts';
import { hasRole, mayApprove, type Caller } from '../access/caller.ts';
import { approvalsIn } from '../approval/stages.ts';
import { isOpenTo, isSameApprover, tally } from '../approval/verdict.ts';
import type { AssetView } from './asset-schema.ts';

/** Where a version's review stands. `decisions` are those of the current review. */
export function reviewView(
  { status, stage, stages }: Version,
  decisions: Decision[],
): Pick<AssetView, 'approvalsNeeded' | 'stage' | 'stages' | 'decisions'> {
  const counted = [...tally(stages ?? [], decisions).counted];
  return {
    approvalsNeeded: stages && approvalsIn(stages),
    stage: status === 'awaiting_approval' ? stage : null,
    stages: (stages ?? []).map((each) => ({
      ...each,
      approvedBy: counted.filter(([, its]) => its === each).map(([{ approver }]) => approver),
    })),
    decisions: decisions.map((decision) => ({
      ...decision,
      route: decision.route === 'proof' ? 'signal' : decision.route,
      verified: decision.route !== 'signal',
    })),
  };
}

export function decisionsOpenTo(
  caller: Caller,
  { asset, version, decisions }: { asset: Asset; version: Version; decisions: Decision[] },
  allowsOwn: boolean,
): Pick<AssetView['may'], 'approve' | 'reject'> {
  const isWaiting = version.status === 'awaiting_approval';
  const { stage, counted } = tally(version.stages ?? [], isWaiting ? decisions : []);
  const isTheirs = !isWaiting || !stage || isOpenTo(stage, caller);
  const own = { approver: caller.name, route: 'api', groups: caller.groups } as const;
  const hasCounted = [...counted.keys()].some((vote) => isSameApprover(vote, own));
  return {
    approve: isTheirs && !hasCounted && !asset.heldAt && mayApprove(caller, asset, allowsOwn),
    reject: isTheirs && hasRole(caller, 'approver'),
  };
}
