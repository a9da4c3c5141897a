import type { ReactNode } from 'react';
import { useGet } from '../api/queries.ts';
import { Notice } from '../ui/states.tsx';

/** Says why a restored library gives nothing out. */
export function ClosedNotice(): ReactNode {
  const { data } = useGet('/api/closure', ({ reason }) => (reason ? 5000 : false));
  if (!data?.reason) return null;
  return (
    <div className="banner" role="status">
      <Notice tone="bad">{data.reason.replace(/`(.+?)`/g, '“$1”')}</Notice>
    </div>
  );
}
