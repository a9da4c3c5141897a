import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Job } from '../../operations/jobs/jobs.ts';
import { request } from '../api/client.ts';
import { queries } from '../api/queries.ts';
import { recall, remember } from '../session/remembered.ts';
import { useSession } from '../session/session.ts';
import { JobProgress } from './job-progress.tsx';

export interface StartedJobs {
  ids: string[];
  start: (url: string, body: object) => Promise<Job>;
  dismiss: (id: string) => void;
}

/** A job that went well gives way to the next, so that they do not crowd out the assets. */
function hasMoreToTell(id: string): boolean {
  const job = queries.getQueryData<Job>([`/api/jobs/${id}`]);
  return job?.state !== 'done' || job.passedOver > 0;
}

/** The jobs that were started in this tab stay on show through reloads. */
export function useStartedJobs(): StartedJobs {
  const { user } = useSession();
  const [ids, setIds] = useState(() => recall<string>(user, 'jobs'));

  function keep(next: string[]): void {
    setIds(next);
    remember(user, 'jobs', next);
  }

  return {
    ids,
    async start(url, body) {
      const job = await request<Job>('POST', url, body);
      keep([job.id!, ...recall<string>(user, 'jobs').filter(hasMoreToTell)]);
      return job;
    },
    dismiss: (id) => keep(ids.filter((other) => other !== id)),
  };
}

export function StartedJobList({ jobs }: { jobs: StartedJobs }): ReactNode {
  if (jobs.ids.length === 0) return null;
  return (
    <ul className="rows" aria-label="Your jobs">
      {jobs.ids.map((id) => (
        <li key={id}>
          <JobProgress id={id} />
          <button
            className="button quiet icon compact"
            aria-label="Hide this job"
            onClick={() => jobs.dismiss(id)}
          >
            <X aria-hidden />
          </button>
        </li>
      ))}
    </ul>
  );
}
