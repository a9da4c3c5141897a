import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { SourceView } from '../../assets/checks/spot-checks.ts';
import { useGet } from '../api/queries.ts';
import { useSession } from '../session/session.ts';
import { Page } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { ReviewTabs } from '../review/review-tabs.tsx';
import { intervalOf, standingOf } from './error-rate.ts';

const COLUMNS: Record<string, (source: SourceView) => ReactNode> = {
  'Feed or rule': ({ source }) => (
    <Link href={`/review?view=sources&${new URLSearchParams({ source })}`}>{source}</Link>
  ),
  'Approved by rule': ({ approved }) => approved.toLocaleString(),
  Wrong: ({ wrong, checked }) => `${wrong.toLocaleString()} of ${checked.toLocaleString()}`,
  'Error rate': ({ errorRate }) => intervalOf(errorRate),
  Standing: (source) =>
    source.isStopped ? <span className="badge bad">Stopped</span> : standingOf(source),
};

const LIMITED =
  'Error rates cover all folders, so they are not shown to someone who is limited to some.';

export function SourcesPage(): ReactNode {
  const { user } = useSession();
  const query = useGet('/api/spot-checks', 10_000);
  return (
    <Page title="Review" tabs={<ReviewTabs />} isWide>
      <Loaded query={query}>
        {({ items }) => (
          <Table
            label="Error rates"
            rows={items}
            keyOf={({ source }) => source}
            columns={COLUMNS}
            empty={user.folders ? LIMITED : 'No rule has approved anything yet.'}
          />
        )}
      </Loaded>
    </Page>
  );
}
