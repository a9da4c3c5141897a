import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Job } from '../../operations/jobs/jobs.ts';
import { request } from '../api/client.ts';
import type { JobUrl } from '../api/routes.ts';
import { countOf } from '../ui/format.ts';
import { Loaded, Notice } from '../ui/states.tsx';

/** Asks what a job would do. The answer is never reused, since it is what a person agrees to. */
export function useDryRun(url: JobUrl, body: object = {}): UseQueryResult<Job> {
  return useQuery({
    queryKey: ['dry run', url, body],
    queryFn: () => request('POST', url, { ...body, dryRun: true }),
    staleTime: 'static',
    gcTime: 0,
  });
}

/** How many assets a job reaches. The library's own count stops at a thousand. */
export function JobSize({ dryRun }: { dryRun: UseQueryResult<Job> }): ReactNode {
  return (
    <Loaded query={dryRun}>
      {({ total }) => <Notice tone="info">This reaches {countOf(total, 'asset')}.</Notice>}
    </Loaded>
  );
}
