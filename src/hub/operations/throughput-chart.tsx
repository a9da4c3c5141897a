import type { ReactNode } from 'react';
import type { Queue } from '../../operations/queue.ts';
import { countOf } from '../ui/format.ts';

export function ThroughputChart({ hours }: { hours: Queue['throughput'] }): ReactNode {
  const most = Math.max(...hours.map(({ assets }) => assets));
  const total = hours.reduce((sum, { assets }) => sum + assets, 0);
  const summary = `${countOf(total, 'asset')} in 24 hours, and at most ${most} in one`;
  return (
    <div className="card chart" role="img" aria-label={summary}>
      {hours.map(({ hour, assets }, index) => {
        const label = new Date(hour).toLocaleTimeString(undefined, { timeStyle: 'short' });
        return (
          <div key={hour} title={`${label}: ${countOf(assets, 'asset')}`}>
            {assets > 0 && assets === most && <b>{assets.toLocaleString()}</b>}
            <span style={{ height: `${(85 * assets) / (most || 1)}%` }} />
            {index % 6 === 2 && <small>{label}</small>}
          </div>
        );
      })}
    </div>
  );
}
