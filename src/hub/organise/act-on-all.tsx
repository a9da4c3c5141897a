import { useState, type ReactNode } from 'react';
import { useChange } from '../api/queries.ts';
import { JobSize, useDryRun } from '../jobs/dry-run.tsx';
import type { StartedJobs } from '../jobs/started-jobs.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { inWords, keysOf } from '../ui/format.ts';
import { FolderInput } from './folder-input.tsx';

/** `asks` is what the job takes besides its filter. Only a comment may be left out. */
const ACTIONS = {
  move: {
    label: 'Move',
    asks: 'folder',
    consequence: 'They keep their names, and stay there whatever the filing rules say.',
  },
  approve: {
    label: 'Approve',
    asks: 'comment',
    consequence: 'You approve each as it is when the job reaches it, even if you have not seen it.',
  },
  reject: {
    label: 'Reject',
    asks: 'comment',
    consequence: 'What waits for review is rejected. What was approved before stays in use.',
  },
  withdraw: {
    label: 'Withdraw',
    asks: 'comment',
    consequence: 'They are unpublished, leave their links and wait for review again.',
  },
  hold: {
    label: 'Put on hold',
    asks: 'reason',
    consequence: 'They are taken down everywhere, with every asset that has the same file.',
  },
  lift: {
    label: 'Lift the hold',
    asks: 'comment',
    consequence: 'They are published again if they are approved, and no other hold stands.',
  },
};
type ActionName = keyof typeof ACTIONS;

interface Props {
  filter: object;
  jobs: StartedJobs;
  onStarted: () => void;
}

/** Starts a job on everything that a filter finds. */
export function ActOnAll({ filter, jobs, onStarted }: Props): ReactNode {
  const [action, setAction] = useState<ActionName>('move');
  const { label, asks, consequence } = ACTIONS[action];
  const isOptional = asks === 'comment';
  const dryRun = useDryRun('/api/jobs', { action, filter });
  const start = useChange(
    (text: string) => jobs.start('/api/jobs', { action, filter, [asks]: text || undefined }),
    onStarted,
  );
  return (
    <Form onSubmit={({ text = '' }) => start.mutate(text.trim())}>
      <Field label="Action">
        <select
          value={action}
          onChange={({ target }) => setAction(keysOf(ACTIONS)[target.selectedIndex]!)}
        >
          {Object.entries(ACTIONS).map(([name, each]) => (
            <option key={name} value={name}>
              {each.label}
            </option>
          ))}
        </select>
      </Field>
      <p className="muted">{consequence}</p>
      <JobSize dryRun={dryRun} />
      <Field label={inWords(asks)} hint={isOptional ? 'optional' : undefined}>
        {asks === 'folder' ? (
          <FolderInput name="text" />
        ) : (
          <input key={asks} name="text" autoComplete="off" required={!isOptional} />
        )}
      </Field>
      <Submit change={{ ...start, isPending: start.isPending || !dryRun.data }} label={label} />
    </Form>
  );
}
