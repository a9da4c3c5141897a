import type { ReactNode } from 'react';
import type { Undelivered } from '../../outlets/events/undelivered.ts';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { Action } from '../ui/action.tsx';
import { formatTime } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';

function Resend({ which, children }: { which: object; children: ReactNode }): ReactNode {
  return (
    <Action
      subject="events"
      className="compact"
      run={() => request('POST', '/api/events/resend', which)}
      done="Sending again."
    >
      {children}
    </Action>
  );
}

const COLUMNS: Record<string, (event: Undelivered) => ReactNode> = {
  Event: ({ type }) => type,
  Subscription: ({ subscription }) => subscription,
  Error: ({ error }) => error,
  Attempts: ({ attempts }) => attempts,
  'Next attempt': ({ nextAttemptAt }) => (nextAttemptAt ? formatTime(nextAttemptAt) : 'None'),
  Actions: ({ subscription, id }) => <Resend which={{ subscription, id }}>Resend</Resend>,
};

export function UndeliveredEvents(): ReactNode {
  const events = useGet('/api/events/undelivered?limit=20', 5000);
  const total = events.data?.total ?? 0;
  return (
    <Section
      title="Undelivered events"
      actions={total > 1 && <Resend which={{}}>Resend all {total.toLocaleString()}</Resend>}
    >
      <Loaded query={events}>
        {({ items }) => (
          <Table
            label="Undelivered events"
            rows={items}
            keyOf={({ subscription, id }) => subscription + id}
            columns={COLUMNS}
            empty="No delivery has failed."
          />
        )}
      </Loaded>
    </Section>
  );
}
