import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { titleOf, type Asset } from '../assets/asset.ts';
import { Picture } from '../assets/picture.tsx';
import type { Entry } from './sheet-state.ts';

interface Props {
  entry: Entry;
  isMarked: boolean;
  isCurrent: boolean;
  onFocus: () => void;
  onToggle: () => void;
}

function reasonsOf({ failedChecks, warnings, live, stage }: Asset): string[] {
  const reasons = [...failedChecks.map(({ reason }) => reason), ...warnings];
  if (live) reasons.push('It changes an approved asset.');
  return reasons.length > 0 ? reasons : [`It waits at the stage “${stage ?? 'approval'}”.`];
}

function cautionOf({ asset, open, isHeld }: Entry): string | undefined {
  if (isHeld) return 'On hold';
  if (!open.includes('approve')) return 'Not yours to approve';
  if (asset.withdrawal) return 'Withdrawn';
  return (asset.duplicateOf ?? asset.nearDuplicateOf) ? 'Duplicate' : undefined;
}

export function ExceptionTile({ entry, isMarked, isCurrent, onFocus, onToggle }: Props): ReactNode {
  const { asset, ending, problem } = entry;
  const badge = ending ?? cautionOf(entry);
  return (
    <li className="tile" data-settled={ending !== undefined}>
      <button
        role="checkbox"
        aria-checked={isMarked && !ending}
        tabIndex={isCurrent ? 0 : -1}
        onFocus={onFocus}
        onClick={onToggle}
      >
        <Picture asset={asset} size="thumbnail" />
        <Check className="mark" aria-hidden />
        <strong className="truncate">{titleOf(asset)}</strong>
        <small>{reasonsOf(asset).join(' ')}</small>
        {problem && <small className="refusal">{problem}</small>}
        {badge && <span className={ending ? 'badge' : 'badge warn'}>{badge}</span>}
      </button>
    </li>
  );
}
