import { useEffect, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Job } from '../../operations/jobs/jobs.ts';
import { request } from '../api/client.ts';
import { reload, useGet } from '../api/queries.ts';
import { Action } from '../ui/action.tsx';
import { countOf, formatDuration, inWords, joined } from '../ui/format.ts';
import { Loaded, Notice } from '../ui/states.tsx';

export function countsOf(job: Job): string {
  const { changed, unfinished, failed, total, passedOver, secondsLeft } = job;
  const passed = job.action === 'apply' ? 'already in line' : 'passed over';
  return joined(
    `${(changed - unfinished).toLocaleString()} of ${countOf(total, 'asset')}`,
    failed > 0 && `${failed.toLocaleString()} failed`,
    passedOver > 0 && `${passedOver.toLocaleString()} ${passed}`,
    secondsLeft !== null && `about ${formatDuration(secondsLeft * 1000)} left`,
  );
}

export function PassedOver({ job, isOpen }: { job: Job; isOpen?: boolean }): ReactNode {
  const { passedOver, passedOverAssets } = job;
  if (passedOverAssets.length === 0) return null;
  const unlisted = passedOver - passedOverAssets.length;
  return (
    <details open={isOpen}>
      <summary>What is left as it is, and why</summary>
      <ul className="small">
        {passedOverAssets.map(({ id, path, reason }) => (
          <li key={id}>
            <Link href={`/assets/${id}`}>{path ?? id}</Link>: {reason}
          </li>
        ))}
        {unlisted > 0 && <li>And {unlisted.toLocaleString()} more.</li>}
      </ul>
    </details>
  );
}

export function CancelJob({ job: { id, state } }: { job: Job }): ReactNode {
  if (state !== 'running') return null;
  return (
    <Action className="compact" run={() => request('POST', `/api/jobs/${id}/cancel`)}>
      Cancel
    </Action>
  );
}

/** Follows a job, and reloads what is on screen as it goes. */
export function JobProgress({ id }: { id: string }): ReactNode {
  const query = useGet(`/api/jobs/${id}`, ({ state }) => state === 'running' && 1000);
  const hasEnded = query.data !== undefined && query.data.state !== 'running';
  // A long job reloads at each tenth of its assets.
  const { changed = 0, total = 0 } = query.data ?? {};
  const tenths = Math.ceil((10 * changed) / (total || 1));
  useEffect(() => {
    if (hasEnded || tenths > 0) reload('assets');
  }, [hasEnded, tenths]);

  return (
    <Loaded query={query}>
      {(job) => (
        <div className="stack tight grow">
          <div className="row">
            <span role="status">
              <strong>{inWords(job.action)}</strong> · {joined(inWords(job.state), countsOf(job))}
            </span>
            <small>{job.subject}</small>
            <CancelJob job={job} />
          </div>
          {!hasEnded && (
            <progress
              aria-label="Progress"
              value={job.changed + job.passedOver - job.unfinished}
              max={job.total}
            />
          )}
          {job.error && <Notice tone="bad">{job.error}</Notice>}
          <PassedOver job={job} />
        </div>
      )}
    </Loaded>
  );
}
