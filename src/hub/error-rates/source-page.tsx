import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { OUTCOMES } from '../../assets/checks/outcomes.ts';
import type { SourceRecord } from '../../http/routes/spot-checks.ts';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { labelOfCheck } from '../assets/checks.ts';
import { Import } from '../operations/imports.tsx';
import { hasRole, useSession } from '../session/session.ts';
import { Action } from '../ui/action.tsx';
import { formatShare } from '../ui/format.ts';
import { Page, Section } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { ReviewTabs } from '../review/review-tabs.tsx';
import { ErrorRateChart, OutcomesChart } from './charts.tsx';
import { intervalOf, standingOf } from './error-rate.ts';

const RESUME = {
  question: 'Resume automatic approval?',
  consequence: 'The error rate is estimated afresh. What waits for review stays there.',
};

export function SourcePage({ name }: { name: string }): ReactNode {
  const isAdmin = hasRole(useSession().user, 'admin');
  const url = `/api/spot-checks/${encodeURIComponent(name)}` as const;
  const query = useGet(url, 10_000);
  const resume = isAdmin && query.data?.isStopped && (
    <Action
      className="primary"
      confirm={RESUME}
      done="Automatic approval is resumed."
      run={() => request('POST', `${url}/resume`)}
    >
      Resume
    </Action>
  );
  return (
    <Page title={name} tabs={<ReviewTabs />} actions={resume} isWide>
      {query.data?.isStopped && (
        <Notice tone="bad">
          Automatic approval is stopped, because too many spot checks were wrong. New files wait for
          review. {isAdmin ? 'You' : 'An admin'} can resume it, and undo a feed's import.
        </Notice>
      )}
      <Loaded query={query}>{(source) => <Record source={source} />}</Loaded>
      {isAdmin && <ImportsOf feed={name} />}
    </Page>
  );
}

function Record({ source }: { source: SourceRecord }): ReactNode {
  const { days, wrong, checked } = source;
  const sum = (...outcomes: (typeof OUTCOMES)[number][]): number =>
    days.flatMap((day) => outcomes.map((it) => day[it])).reduce((all, count) => all + count, 0);
  const settled = sum('approvedByRule', 'approvedByPerson', 'rejectedByCheck', 'rejectedByPerson');
  const seen = sum('approvedByPerson', 'rejectedByPerson', 'right', 'wrong');
  const figures = {
    'Approved by rule': sum('approvedByRule').toLocaleString(),
    'Sent to review': sum('sentToReview').toLocaleString(),
    Rejected: sum('rejectedByCheck', 'rejectedByPerson').toLocaleString(),
    'Seen by people': settled > 0 ? formatShare(seen / settled) : '–',
  };
  const failures = new Map<string, number>();
  for (const [check, count] of days.flatMap((day) => Object.entries(day.failedChecks)))
    failures.set(check, (failures.get(check) ?? 0) + count);

  return (
    <>
      <dl className="figures">
        {Object.entries(figures).map(([label, figure]) => (
          <div key={label} className="card">
            <dt>{label}</dt>
            <dd>{figure}</dd>
          </div>
        ))}
      </dl>
      <div className="stages">
        <Section title="What became of its files" lead="By day, in UTC.">
          <OutcomesChart days={days} />
        </Section>
        <Section
          title={`Error rate: ${intervalOf(source.errorRate)}`}
          lead={`Wrong in ${wrong.toLocaleString()} of ${checked.toLocaleString()} spot checks. ${standingOf(source)}`}
        >
          <ErrorRateChart days={days} limit={source.maxErrorRate} />
          <p>
            <Link href={`/review?view=spot-checks&source=${encodeURIComponent(source.source)}`}>
              Check more of its files
            </Link>
          </p>
        </Section>
      </div>
      <Section title="Failed checks">
        <Table
          label="Failed checks"
          rows={[...failures].sort((one, other) => other[1] - one[1])}
          keyOf={([check]) => check}
          columns={{
            Check: ([check]) => labelOfCheck(check),
            Files: ([, count]) => count.toLocaleString(),
            'Last failed': ([check]) => days.findLast((day) => day.failedChecks[check])?.day,
          }}
          empty="No file has failed a check."
        />
      </Section>
    </>
  );
}

function ImportsOf({ feed }: { feed: string }): ReactNode {
  const { data } = useGet('/api/imports', 3000);
  const runs = data?.items.filter((run) => run.feed === feed) ?? [];
  if (runs.length === 0) return null;
  return (
    <Section title="Latest imports">
      <ul className="rows">
        {runs.map((run) => (
          <Import key={run.id} run={run} />
        ))}
      </ul>
    </Section>
  );
}
