import type { ReactNode } from 'react';
import { useGet } from '../api/queries.ts';
import { inWords } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';

export function HealthNotices(): ReactNode {
  const checks = useGet('/health', 5000).data?.checks ?? [];
  return checks.map(
    ({ name, status, detail }) =>
      status !== 'ok' && (
        <Notice key={name} tone={status === 'critical' ? 'bad' : 'warn'}>
          <strong>{inWords(name)}:</strong> {detail}
          {name === 'workers' &&
            status === 'critical' &&
            '. Start a worker with “millrace worker”, and check its --queues.'}
        </Notice>
      ),
  );
}
