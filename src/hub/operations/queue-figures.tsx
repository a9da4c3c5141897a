import type { ReactNode } from 'react';
import type { Queue } from '../../operations/queue.ts';
import { countOf, formatDuration } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { ThroughputChart } from './throughput-chart.tsx';

export function QueueFigures({ queue }: { queue: Queue }): ReactNode {
  const figures = {
    Queued: queue.queued,
    Active: queue.active,
    'In review': queue.waiting,
    Failed: queue.failed,
    Processed: queue.finished,
    'Mean time': formatDuration(queue.meanProcessingMs),
    'Time left': formatDuration(queue.secondsLeft ? queue.secondsLeft * 1000 : null),
  };
  return (
    <>
      {queue.paused && (
        <Notice tone="warn">Processing is paused. Uploads, decisions and publishing go on.</Notice>
      )}
      {queue.retrying > 0 && (
        <Notice tone="warn">
          Millrace is trying {countOf(queue.retrying, 'asset')} again. The causes are under
          Failures.
        </Notice>
      )}
      <dl className="figures">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name} className="card">
            <dt>{name}</dt>
            <dd>{value.toLocaleString()}</dd>
          </div>
        ))}
      </dl>
      <Section title="Throughput" lead="Assets processed in each of the last 24 hours">
        <ThroughputChart hours={queue.throughput} />
      </Section>
    </>
  );
}

export function StepFigures({ queue: { steps, targets } }: { queue: Queue }): ReactNode {
  return (
    <Section title="Steps">
      <Table
        label="Steps"
        rows={steps}
        keyOf={({ name }) => name}
        columns={{
          Step: ({ name }) => name,
          Queued: ({ queued, waiting }) => (queued + waiting).toLocaleString(),
          Active: ({ active }) => active.toLocaleString(),
          Finished: ({ finished }) => finished.toLocaleString(),
          Failed: ({ failed }) => failed.toLocaleString(),
          Retrying: ({ retrying }) => retrying.toLocaleString(),
          Retries: ({ retries }) => retries.toLocaleString(),
          'Mean wait': ({ meanWaitMs }) => formatDuration(meanWaitMs),
          'Mean time': ({ meanProcessingMs }) => formatDuration(meanProcessingMs),
        }}
      />
      {targets.length > 0 && (
        <Table
          label="Targets"
          rows={targets}
          keyOf={({ name }) => name}
          columns={{
            Target: ({ name }) => name,
            Deferred: ({ deferred }) => deferred.toLocaleString(),
            Queued: ({ queued }) => queued.toLocaleString(),
            Active: ({ active }) => active.toLocaleString(),
            Failed: ({ failed }) => failed.toLocaleString(),
          }}
        />
      )}
    </Section>
  );
}
