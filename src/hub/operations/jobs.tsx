import type { ReactNode } from 'react';
import type { Job } from '../../operations/jobs/jobs.ts';
import { useGet } from '../api/queries.ts';
import { CancelJob, countsOf, PassedOver } from '../jobs/job-progress.tsx';
import { formatTime, inWords, joined } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Table } from '../ui/table.tsx';

const COLUMNS: Record<string, (job: Job) => ReactNode> = {
  Job: ({ action, subject }) => (
    <span>
      {inWords(action)} <small>{subject}</small>
    </span>
  ),
  Started: ({ createdAt, requestedBy }) => joined(createdAt && formatTime(createdAt), requestedBy),
  State: ({ state, error }) => joined(inWords(state), error),
  Progress: (job) => (
    <div>
      {countsOf(job)}
      <PassedOver job={job} />
    </div>
  ),
  Actions: (job) => <CancelJob job={job} />,
};

export function Jobs(): ReactNode {
  const jobs = useGet('/api/jobs', 3000).data?.items;
  if (!jobs?.length) return null;
  return (
    <Section title="Jobs" lead="Changes to many assets at once, the latest first.">
      <Table label="Jobs" rows={jobs} keyOf={({ id }) => id ?? ''} columns={COLUMNS} />
    </Section>
  );
}
