import { QueryObserver } from '@tanstack/react-query';
import type { Job } from '../../operations/jobs/jobs.ts';
import { request } from '../api/client.ts';
import { queries } from '../api/queries.ts';

/** Follows a job to its end, also through a restart of the server. */
export async function untilJobEnds(started: Job): Promise<Job> {
  if (started.state !== 'running') return started;
  const url = `/api/jobs/${started.id}` as const;
  const observer = new QueryObserver(queries, {
    queryKey: [url],
    queryFn: () => request('GET', url),
    refetchInterval: 1000,
  });
  return new Promise<Job>((resolve) => {
    observer.subscribe(({ data }) => data && data.state !== 'running' && resolve(data));
  }).finally(() => observer.destroy());
}
