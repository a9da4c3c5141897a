import { Check, Circle, Clock } from 'lucide-react';
import type { ReactNode } from 'react';
import { countOf, inWords, joined } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import type { Asset } from './asset.ts';

const ICONS = { done: Check, waiting: Clock, pending: Circle };

/** Who has to approve an asset that is in review, and who has so far. */
export function Stages({ asset }: { asset: Asset }): ReactNode {
  const { status, stages, approvalsNeeded } = asset;
  if (status !== 'awaiting_approval' || approvalsNeeded === null) return null;
  if (stages.every(({ group }) => group === null)) {
    return (
      approvalsNeeded > 1 && (
        <Notice tone="info">It needs {countOf(approvalsNeeded, 'approver')}.</Notice>
      )
    );
  }
  return (
    <Section title="Stages">
      <ol className="steps timeline">
        {stages.map(({ name, group, approvers, approvedBy }, index) => {
          const isFull = approvedBy.length === approvers;
          const state = isFull ? 'done' : name === asset.stage ? 'waiting' : 'pending';
          const Icon = ICONS[state];
          return (
            <li key={index} data-state={state}>
              <Icon role="img" aria-hidden={false} aria-label={state} />
              {inWords(name)}
              <small>
                {joined(
                  `${approvedBy.length} of ${approvers} from ${group ?? 'any group'}`,
                  state === 'waiting' && asset.actions.includes('approve') && 'waits for you',
                )}
              </small>
            </li>
          );
        })}
      </ol>
    </Section>
  );
}
