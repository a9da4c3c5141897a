import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { FailureGroup } from '../../operations/failures.ts';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { Action } from '../ui/action.tsx';
import { countOf } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';

const COLUMNS: Record<string, (group: FailureGroup) => ReactNode> = {
  Cause: ({ cause, isRetrying }) => (
    <>
      {isRetrying && <span className="badge warn">Still being tried</span>} {cause}
    </>
  ),
  Step: ({ step }) => step,
  Assets: ({ cause, assets, isRetrying }) =>
    isRetrying ? (
      countOf(assets, 'asset')
    ) : (
      <Link className="truncate" href={`/library?${new URLSearchParams({ cause })}`}>
        {countOf(assets, 'asset')}
      </Link>
    ),
  Actions: ({ cause, step, assets, isRetrying }) =>
    !isRetrying && (
      <Action
        className="compact"
        run={() =>
          request('POST', '/api/jobs', { action: 'retry', filter: { cause, failedStep: step } })
        }
        done={`Trying ${countOf(assets, 'asset')} again.`}
      >
        Retry
      </Action>
    ),
};

export function Failures(): ReactNode {
  const failures = useGet('/api/failures', 3000);
  return (
    <Section title="Failures">
      <Loaded query={failures}>
        {({ items }) => (
          <Table
            label="Failures"
            rows={items}
            keyOf={({ step, cause, isRetrying }) => `${step} ${isRetrying} ${cause}`}
            columns={COLUMNS}
            empty="Nothing has failed."
          />
        )}
      </Loaded>
    </Section>
  );
}
