import type { ReactNode } from 'react';
import type { DayView as Day } from '../../http/routes/spot-checks.ts';
import { formatShare, keysOf } from '../ui/format.ts';
import { intervalOf } from './error-rate.ts';

const DAYS_SHOWN = 30;
const MOST_LABELS = 4;
/** The rest of a chart's height is for the figure above its highest bar. */
const FULL_HEIGHT = 85;

const SERIES = {
  approvedByRule: 'Approved by rule',
  approvedByPerson: 'Approved by a person',
  rejectedByPerson: 'Rejected by a person',
  rejectedByCheck: 'Rejected by a check',
};
const KINDS = keysOf(SERIES);

interface Column {
  day: string;
  summary: string;
  bars: ReactNode;
}

function DailyChart({ columns }: { columns: Column[] }): ReactNode {
  if (columns.length === 0) return <p className="card muted">There is nothing to show yet.</p>;
  const step = Math.ceil(columns.length / MOST_LABELS);
  const label = columns.map(({ day, summary }) => `${day}: ${summary}`).join('. ');
  return (
    <div className="card chart daily" role="img" aria-label={label}>
      {columns.map(({ day, summary, bars }, at) => (
        <div key={day} title={`${day}: ${summary}`}>
          {bars}
          {at % step === 0 && (
            <small>
              {new Date(day).toLocaleDateString(undefined, {
                day: 'numeric',
                month: 'short',
                timeZone: 'UTC',
              })}
            </small>
          )}
        </div>
      ))}
    </div>
  );
}

export function OutcomesChart({ days }: { days: Day[] }): ReactNode {
  const shown = days.slice(-DAYS_SHOWN);
  const totals = shown.map((day) => KINDS.reduce((sum, kind) => sum + day[kind], 0));
  const most = Math.max(1, ...totals);
  const columns = shown.map((day, at) => ({
    day: day.day,
    summary: KINDS.map((kind) => `${SERIES[kind]} ${day[kind].toLocaleString()}`).join(', '),
    bars: (
      <>
        {at === totals.indexOf(most) && <b>{most.toLocaleString()}</b>}
        {KINDS.filter((kind) => day[kind] > 0)
          .reverse()
          .map((kind) => (
            <span
              key={kind}
              data-outcome={kind}
              style={{ height: `${(FULL_HEIGHT * day[kind]) / most}%` }}
            />
          ))}
      </>
    ),
  }));
  return (
    <>
      <DailyChart columns={columns} />
      <ul className="row small">
        {KINDS.map((kind) => (
          <li key={kind} className="row tight">
            <span className="swatch" data-outcome={kind} /> {SERIES[kind]}
          </li>
        ))}
      </ul>
    </>
  );
}

/** Each day has its own interval, so a bad delivery shows even after many good ones. */
export function ErrorRateChart({ days, limit }: { days: Day[]; limit: number }): ReactNode {
  const rates = days
    .filter(({ right, wrong }) => right + wrong > 0)
    .slice(-DAYS_SHOWN)
    .map((day) => ({ ...day, ...day.errorRate }));
  const highs = rates.map(({ high }) => high);
  const most = Math.max(...highs);
  const heightOf = (share: number): string => `${(FULL_HEIGHT * share) / Math.max(most, limit)}%`;
  const columns = rates.map(({ day, right, wrong, low, high }, at) => ({
    day,
    summary: `${wrong} of ${right + wrong} wrong, ${intervalOf({ low, high })}`,
    bars: (
      <>
        {at === highs.indexOf(most) && <b>{formatShare(most)}</b>}
        <span style={{ height: heightOf(high - low) }} />
        <i style={{ height: heightOf(low) }} />
        <hr style={{ bottom: heightOf(limit) }} />
      </>
    ),
  }));
  return (
    <>
      <DailyChart columns={columns} />
      <small>
        A bar is the 95% interval of one day's checks. The dashed line is the limit of{' '}
        {formatShare(limit)}.
      </small>
    </>
  );
}
