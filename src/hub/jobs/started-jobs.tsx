import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Job } from '../../operations/jobs/jobs.ts';
import { request } from '../api/client.ts';
import { queries } from '../api/queries.ts';
import type { JobUrl } from '../api/routes.ts';
import { useRemembered } from '../session/remembered.ts';
import { JobProgress } from './job-progress.tsx';

export interface StartedJobs {
  ids: string[];
  start: (url: JobUrl, body: object) => Promise<Job>;
  dismiss: (id: string) => void;
}

/** A job that went well gives way to the next, so that they do not crowd out the assets. */
function hasMoreToTell(id: string): boolean {
  const job = queries.getQueryData<Job>([`/api/jobs/${id}`]);
  return job?.state !== 'done' || job.passedOver > 0;
}

/** The jobs that were started in this tab stay on show through reloads. */
export function useStartedJobs(): StartedJobs {
  const [ids, setIds] = useRemembered<string[]>('jobs', []);
  return {
    ids,
    async start(url, body) {
      const job = await request('POST', url, body);
      setIds((all) => [job.id!, ...all.filter(hasMoreToTell)]);
      return job;
    },
    dismiss: (id) => setIds(ids.filter((other) => other !== id)),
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
