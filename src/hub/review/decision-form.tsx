import { Check, X } from 'lucide-react';
import { useRef, type ReactNode } from 'react';
import { useChange } from '../api/queries.ts';
import type { Asset } from '../assets/asset.ts';
import { outcomeOfApproval } from '../assets/outcomes.ts';
import { useShortcuts } from '../ui/shortcuts.ts';
import { Problem } from '../ui/states.tsx';
import { useToast } from '../ui/toasts.tsx';
import { decide, type Decision } from './decide.ts';

interface Props {
  asset: Asset;
  comment: string;
  /** No click or key counts just after a decision on another asset. */
  isPausing: boolean;
  onComment: (comment: string) => void;
  onDecided: (asset: Asset) => void;
}

export function DecisionForm({
  asset,
  comment,
  isPausing,
  onComment,
  onDecided,
}: Props): ReactNode {
  const { actions } = asset;
  const input = useRef<HTMLInputElement>(null);
  const toast = useToast();
  const change = useChange(
    (decision: Decision) => decide(asset, decision, comment),
    (decided, decision) => {
      toast({
        text:
          decision === 'approve'
            ? outcomeOfApproval(asset.name, [decided])
            : `You rejected ${asset.name}.`,
      });
      onDecided(decided);
    },
  );

  function send(decision: Decision): void {
    if (isPausing || change.isPending || !actions.includes(decision)) return;
    change.mutate(decision);
  }
  useShortcuts({
    a: () => send('approve'),
    r: () => send('reject'),
    c: () => input.current?.focus(),
  });

  return (
    <div className="decision stack tight">
      <Problem error={change.error} />
      {!actions.includes('approve') &&
        actions.includes('reject') &&
        asset.availability !== 'held' && (
          <p className="muted small">You can reject it, but someone else must approve it.</p>
        )}
      <input
        ref={input}
        value={comment}
        onChange={({ target }) => onComment(target.value)}
        aria-label="Comment"
        aria-keyshortcuts="c"
        placeholder="Comment for its author (optional)"
        onKeyDown={({ key, currentTarget }) =>
          ['Enter', 'Escape'].includes(key) && currentTarget.blur()
        }
      />
      <div className="row nowrap">
        <button
          className="button grow"
          aria-keyshortcuts="r"
          disabled={isPausing || change.isPending || !actions.includes('reject')}
          onClick={() => send('reject')}
        >
          <X aria-hidden /> Reject <kbd aria-hidden>R</kbd>
        </button>
        <button
          className="button primary grow"
          aria-keyshortcuts="a"
          disabled={isPausing || change.isPending || !actions.includes('approve')}
          onClick={() => send('approve')}
        >
          <Check aria-hidden /> Approve <kbd aria-hidden>A</kbd>
        </button>
      </div>
    </div>
  );
}
