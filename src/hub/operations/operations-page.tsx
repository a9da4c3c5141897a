import { Pause, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { Action } from '../ui/action.tsx';
import { Page } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Failures } from './failures.tsx';
import { HealthNotices } from './health.tsx';
import { Imports } from './imports.tsx';
import { Jobs } from './jobs.tsx';
import { QueueFigures, StepFigures } from './queue-figures.tsx';
import { Rules } from './rules.tsx';
import { UndeliveredEvents } from './undelivered-events.tsx';

export function OperationsPage(): ReactNode {
  const queue = useGet('/api/queue', 3000);
  const isPaused = queue.data?.paused;
  const actions = queue.data && (
    <Action
      subject="queue"
      run={() => request('POST', `/api/queue/${isPaused ? 'resume' : 'pause'}`)}
    >
      {isPaused ? <Play aria-hidden /> : <Pause aria-hidden />}
      {isPaused ? 'Resume processing' : 'Pause processing'}
    </Action>
  );
  return (
    <Page
      title="Operations"
      lead="What the pipeline is doing, and what needs a hand."
      actions={actions}
    >
      <HealthNotices />
      <Loaded query={queue}>{(figures) => <QueueFigures queue={figures} />}</Loaded>
      <Failures />
      {queue.data && <StepFigures queue={queue.data} />}
      <Rules />
      <Imports />
      <Jobs />
      <UndeliveredEvents />
    </Page>
  );
}
