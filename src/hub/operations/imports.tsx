import type { ReactNode } from 'react';
import type { ImportView } from '../../sources/feeds/describe-import.ts';
import { namedCounts } from '../../sources/feeds/named-counts.ts';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { lineOf } from '../assets/field-text.ts';
import { JobProgress } from '../jobs/job-progress.tsx';
import { Action } from '../ui/action.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { countOf, formatDuration, formatTime, inWords, joined } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { UndoImport } from './undo-import.tsx';

const STATES: Record<ImportView['state'], { tone: string; commands: string[] }> = {
  running: { tone: 'info', commands: ['pause', 'cancel'] },
  paused: { tone: 'warn', commands: ['resume', 'cancel'] },
  held: { tone: 'warn', commands: ['confirm', 'cancel'] },
  done: { tone: 'good', commands: [] },
  failed: { tone: 'bad', commands: [] },
  cancelled: { tone: '', commands: [] },
};

const QUESTIONS: Record<string, { question: string; consequence: string }> = {
  confirm: {
    question: 'Carry out this import?',
    consequence: 'It makes all its changes, including those that it was held for.',
  },
  cancel: {
    question: 'Cancel this import?',
    consequence: 'What it has done so far stays. The next run finds the rest.',
  },
};

const EXAMPLE_COLUMNS: Record<string, (example: ImportView['examples'][number]) => ReactNode> = {
  Asset: ({ path, key }) => path ?? key,
  Change: ({ change, changes = [] }) =>
    changes.length === 0
      ? inWords(change)
      : changes.map(({ field, from, to }) => (
          <p key={field}>
            {inWords(field)}: {lineOf(from)} → {lineOf(to)}
          </p>
        )),
};

export function Imports(): ReactNode {
  const imports = useGet('/api/imports', 3000);
  const actions = imports.data?.feeds.map((feed) => (
    <Action
      key={feed}
      className="compact"
      run={() => request('POST', `/api/feeds/${encodeURIComponent(feed)}/imports`)}
    >
      Run {feed}
    </Action>
  ));
  return (
    <Section title="Imports" actions={actions}>
      <Loaded query={imports}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="card muted">No feed has been imported yet.</p>
          ) : (
            <ul className="rows">
              {items.map((run) => (
                <Import key={run.id} run={run} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

export function Import({ run }: { run: ImportView }): ReactNode {
  const url = `/api/imports/${run.id}` as const;
  const { tone, commands } = STATES[run.state];
  const { finished, made, changes, secondsLeft } = run.progress;
  const { records, retired, failed, rejected } = run.counts;
  const hasProblems = run.state === 'done' && failed + rejected > 0;
  const isForecast = run.dryRun || run.state === 'held';
  const counts = namedCounts(run).map(([name, count]) => `${count.toLocaleString()} ${name}`);
  return (
    <li>
      <div className="stack tight grow">
        <div className="row">
          <strong>{run.feed}</strong>
          <span className={`badge ${hasProblems ? 'warn' : tone}`}>
            {hasProblems ? 'Done, with problems' : inWords(run.state)}
          </span>
          <small>{joined(formatTime(run.createdAt), run.dryRun && 'Dry run')}</small>
        </div>
        {(run.state === 'running' || (run.state === 'paused' && Boolean(changes))) && (
          <progress
            aria-label={`Import of ${run.feed}`}
            value={changes ? finished / changes : undefined}
          />
        )}
        <small>
          {joined(
            changes ? `${made.toLocaleString()} of ${countOf(changes, 'change')} made` : null,
            records > 0 && countOf(records, 'record'),
            ...counts,
            retired > 0 && `${countOf(retired, 'asset')} retired`,
            secondsLeft !== null && `${formatDuration(secondsLeft * 1000)} left`,
          )}
        </small>
        {run.error && <Notice tone="bad">{run.error}</Notice>}
        {[...(isForecast ? run.holdReasons : []), ...run.notes].map((reason) => (
          <Notice key={reason} tone="warn">
            {reason}
          </Notice>
        ))}
        {run.undoJobId && <JobProgress key={run.undoJobId} id={run.undoJobId} />}
        {isForecast && run.examples.length > 0 && (
          <Table
            label={`Examples of what ${run.feed} would change`}
            rows={run.examples}
            keyOf={({ key }) => key}
            columns={EXAMPLE_COLUMNS}
          />
        )}
      </div>
      <div className="row">
        {commands.map((command) => (
          <Action
            key={command}
            className="compact"
            confirm={QUESTIONS[command]}
            run={() => request('POST', `${url}/${command}`)}
          >
            {inWords(command)}
          </Action>
        ))}
        {run.finishedAt && !run.dryRun && finished > 0 && (
          <DialogButton className="compact" label="Undo" title={`Undo this import of ${run.feed}?`}>
            {(close) => <UndoImport id={run.id} onStarted={close} />}
          </DialogButton>
        )}
        <a className="button compact" href={`${url}/report.csv`} download>
          Report
        </a>
      </div>
    </li>
  );
}
