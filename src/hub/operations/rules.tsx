import type { ReactNode } from 'react';
import { useGet } from '../api/queries.ts';
import { JobProgress } from '../jobs/job-progress.tsx';
import { formatTime } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';

export function Rules(): ReactNode {
  const rules = useGet('/api/rules', 3000).data;
  if (!rules) return null;
  const { version, appliedBy, appliedAt, isCaughtUp, job } = rules;
  return (
    <Section
      title="Rules"
      lead={`Version ${version} is in force. It was applied by ${appliedBy}, ${formatTime(appliedAt)}.`}
    >
      {job?.id && <JobProgress id={job.id} />}
      {!isCaughtUp && job?.state !== 'running' && (
        <Notice tone="warn">
          Some existing assets may still follow earlier rules. <code>millrace apply</code> shows
          what would change, and brings them in line.
        </Notice>
      )}
    </Section>
  );
}
