import { Check, Circle, Clock, LoaderCircle, Minus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { countOf, formatDuration, joined } from '../ui/format.ts';
import type { Asset } from './asset.ts';

type Step = Asset['steps'][number];

const ICONS = {
  pending: Circle,
  running: LoaderCircle,
  waiting: Clock,
  done: Check,
  skipped: Minus,
  failed: X,
};

function timingOf({ startedAt, finishedAt, retries, state }: Step): string {
  if (state === 'skipped') return 'Skipped';
  const took =
    startedAt && finishedAt && formatDuration(Date.parse(finishedAt) - Date.parse(startedAt));
  return joined(took, retries > 0 && countOf(retries + 1, 'attempt'));
}

/** In one line, or as a timeline with each step's time and error. */
export function Steps({ asset, isTimeline }: { asset: Asset; isTimeline?: boolean }): ReactNode {
  const steps = asset.steps.filter(({ state }) => isTimeline || state !== 'skipped');
  return (
    <ol className={isTimeline ? 'steps timeline' : 'steps'}>
      {steps.map((step) => {
        const isWaiting =
          step.name === 'approve' &&
          (asset.status === 'awaiting_approval' ||
            (asset.status === 'held' && step.state === 'running'));
        const state = isWaiting ? 'waiting' : step.state;
        const Icon = ICONS[state];
        return (
          <li key={step.name} data-state={state}>
            <Icon role="img" aria-hidden={false} aria-label={state} />
            {step.name}
            {isTimeline && <small>{timingOf(step)}</small>}
            {isTimeline && step.error && <p>{step.error}</p>}
          </li>
        );
      })}
    </ol>
  );
}
