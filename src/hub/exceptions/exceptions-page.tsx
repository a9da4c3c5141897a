import { useQuery } from '@tanstack/react-query';
import { CheckCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link, Redirect } from 'wouter';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { labelOfCheck } from '../assets/checks.ts';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { ReviewTabs } from '../review/review-tabs.tsx';
import { Sheet } from './sheet.tsx';

const SHEET_SIZE = 60;
/** Stands for the assets that fail no check. No check has an empty name. */
const OTHER = '';

const urlOf = (check: string): string =>
  `/review?view=exceptions&${new URLSearchParams({ check })}`;

function waitingFor(check: string): `/api/assets?${string}` {
  const group = check === OTHER ? 'noFailedCheck=true' : `failedCheck=${encodeURIComponent(check)}`;
  return `/api/assets?waitsForMe=true&sort=createdAt&${group}`;
}

export function ExceptionsPage({ check }: { check: string | null }): ReactNode {
  const facets = useGet('/api/facets?waitsForMe=true', 10_000);
  const others = useGet(`${waitingFor(OTHER)}&limit=1&countTo=5000`, 10_000).data;
  const failed = facets.data?.facets.find(({ key }) => key === 'failedCheck')?.values ?? [];
  const counts = new Map(
    failed.map(({ value, count }) => [value, shown(count, facets.data?.isCapped)]),
  );
  if (check && !counts.has(check)) counts.set(check, shown(0, facets.data?.isCapped));
  counts.set(OTHER, others ? shown(others.total, others.isCapped) : '');

  return (
    <Page title="Review" tabs={<ReviewTabs />} isWide>
      <Loaded query={facets}>
        {() => (
          <nav className="row" aria-label="Reasons">
            {counts.size > 1 && <span className="muted">Failed check</span>}
            {[...counts].map(([name, count]) => (
              <Link
                key={name}
                className={name === check ? 'button compact primary' : 'button compact'}
                href={urlOf(name)}
                aria-current={name === check}
              >
                {name === OTHER ? 'Other reasons' : labelOfCheck(name)} <b>{count}</b>
              </Link>
            ))}
          </nav>
        )}
      </Loaded>
      {/* The URL holds the group, so that it stays on screen when another becomes the largest. */}
      {check === null && facets.isFetchedAfterMount && (
        <Redirect to={urlOf(failed[0]?.value ?? OTHER)} replace />
      )}
      {check !== null && <Group key={check} check={check} />}
    </Page>
  );
}

function shown(count: number, isCapped = false): string {
  return `${count.toLocaleString()}${isCapped ? '+' : ''}`;
}

/** A sheet never changes, and the next comes only when it is asked for, so no key decides what was not seen. */
function Group({ check }: { check: string }): ReactNode {
  const [{ turn, cursor }, setPlace] = useState({ turn: 0, cursor: '' });
  const url =
    `${waitingFor(check)}&limit=${SHEET_SIZE}&countTo=1${cursor && `&cursor=${cursor}`}` as const;
  const query = useQuery({
    queryKey: ['sheet', url, turn],
    queryFn: () => request('GET', url),
    staleTime: 'static',
    gcTime: 0,
  });
  // After the last sheet comes the first, with whatever was passed over.
  const turnOver = (): void => setPlace({ turn: turn + 1, cursor: query.data?.next ?? '' });
  return (
    <Loaded query={query}>
      {({ items }) =>
        items.length > 0 ? (
          <Sheet key={turn} assets={items} onNext={turnOver} />
        ) : (
          <Empty icon={CheckCheck} title="Nothing more waits here">
            <button className="button" onClick={turnOver}>
              Look again
            </button>
          </Empty>
        )
      }
    </Loaded>
  );
}
