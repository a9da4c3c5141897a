import { useState } from 'react';
import { queries, useChange, useGet } from '../api/queries.ts';
import type { Asset } from '../assets/asset.ts';
import { useSession } from '../session/session.ts';
import { useToast } from '../ui/toasts.tsx';
import { decideAll, outcomeOfDecisions, type Decision } from '../review/decide.ts';

export interface Entry {
  /** As it was shown, which is what a decision names. */
  asset: Asset;
  /** The decisions that are open to this approver now. */
  open: Decision[];
  /** Why it is no longer this approver's to decide. */
  ending?: string;
  isHeld?: boolean;
  problem?: string;
}

interface SheetState {
  entries: Entry[];
  isBusy: boolean;
  send: (assets: Asset[], decision: Decision, comment: string) => void;
}

const DECISIONS: Decision[] = ['approve', 'reject'];
const PAST = { approve: 'Approved', reject: 'Rejected' };

function endingOf(shown: Asset, latest: Asset | undefined, me: string): Entry['ending'] {
  if (!latest) return 'Deleted or moved away';
  if (latest.version !== shown.version || latest.review !== shown.review)
    return 'Changed since it was shown';
  const last = latest.decisions.slice(shown.decisions.length).at(-1);
  const isOwn = last?.approver === me;
  if (!isOwn && latest.actions.includes('reject')) return undefined;
  if (!last) return 'No longer waits for you';
  return `${PAST[last.decision]} by ${isOwn ? 'you' : last.approver}`;
}

/** Follows what this approver and others do to the assets of one sheet. */
export function useSheet(assets: Asset[], onDecided: () => void): SheetState {
  const { user } = useSession();
  const toast = useToast();
  const ids = new URLSearchParams(assets.map(({ id }) => ['ids', id]));
  const url = `/api/assets?limit=${assets.length}&${ids}` as const;
  const { data, isFetchedAfterMount } = useGet(url, 3000);
  const latest = (isFetchedAfterMount && data?.items) || assets;
  const [own, setOwn] = useState(new Map<Asset, Decision>());
  const [problems, setProblems] = useState(new Map<Asset, string>());

  const change = useChange(async ([chosen, decision, comment]: Parameters<SheetState['send']>) => {
    const { decided, replies, refused } = await decideAll(chosen, decision, () => comment).catch(
      (error: Error) => ({
        decided: [],
        replies: [],
        refused: chosen.map((asset) => ({ asset, problem: error.message })),
      }),
    );
    // Most refusals mean that someone else was first, and their name says more than the refusal.
    if (refused.length > 0) await queries.refetchQueries({ queryKey: [url] });
    setOwn((all) => new Map([...all, ...decided.map((asset) => [asset, decision] as const)]));
    setProblems(new Map(refused.map(({ asset, problem }) => [asset, problem])));
    if (decided.length === 0) return;
    toast({ text: outcomeOfDecisions(decision, replies) });
    onDecided();
  });

  const entries = assets.map((asset): Entry => {
    const now = latest.find(({ id }) => id === asset.id);
    const decision = own.get(asset);
    const ending = decision ? `${PAST[decision]} by you` : endingOf(asset, now, user.name);
    if (ending) return { asset, ending, open: [] };
    const open = DECISIONS.filter((each) => now?.actions.includes(each));
    return { asset, open, isHeld: now?.availability === 'held', problem: problems.get(asset) };
  });
  return { entries, isBusy: change.isPending, send: (...input) => change.mutate(input) };
}
