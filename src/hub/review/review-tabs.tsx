import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { useGet } from '../api/queries.ts';

const TABS = {
  '': 'One by one',
  exceptions: 'Exceptions',
  'spot-checks': 'Spot checks',
  sources: 'Error rates',
};

export function ReviewTabs(): ReactNode {
  const [search] = useSearchParams();
  const drawn = useGet('/api/assets?spotCheck=true&limit=1&countTo=100', 10_000).data;
  return (
    <nav className="row tight tabs grow" aria-label="Queues">
      {Object.entries(TABS).map(([view, label]) => (
        <Link
          key={view}
          href={view ? `/review?view=${view}` : '/review'}
          aria-current={view === (search.get('view') ?? '') ? 'page' : undefined}
        >
          {label}
          {view === 'spot-checks' && drawn && drawn.total > 0 && (
            <span className="count">{drawn.total > 99 ? '99+' : drawn.total}</span>
          )}
        </Link>
      ))}
    </nav>
  );
}
