import type { ReactNode } from 'react';
import type { Job } from '../../operations/jobs/jobs.ts';
import { useGet, type List } from '../api/queries.ts';
import { CancelJob, countsOf, PassedOver } from '../jobs/job-progress.tsx';
import { inWords, joined } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Table } from '../ui/table.tsx';

const COLUMNS: Record<string, (job: Job) => ReactNode> = {
  Job: ({ action }) => inWords(action),
  State: ({ state, error }) => joined(inWords(state), error),
  Progress: (job) => (
    <>
      {countsOf(job)}
      <PassedOver job={job} />
    </>
  ),
  Actions: (job) => <CancelJob job={job} />,
};

export function Jobs(): ReactNode {
  const jobs = useGet<List<Job>>('/api/jobs', 3000).data?.items;
  if (!jobs?.length) return null;
  return (
    <Section title="Jobs" lead="Changes to many assets at once, the latest first.">
      <Table label="Jobs" rows={jobs} keyOf={({ id }) => id ?? ''} columns={COLUMNS} />
    </Section>
  );
}
