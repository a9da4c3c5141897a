import type { ReactNode } from 'react';
import { useRoute } from 'wouter';
import { useGet } from '../api/queries.ts';
import { useSession } from '../session/session.ts';
import { Notice } from '../ui/states.tsx';
import { TaggingNotice } from './tagging-notice.tsx';

const STOPS = {
  no_worker: {
    text: 'No worker is running, so new files and jobs wait. Nothing is lost.',
    remedy: 'Start one with “millrace worker”. If one should be running, run “millrace doctor”.',
  },
  paused: {
    text: 'New files wait, because an admin has paused processing.',
    remedy: 'Resume it in Operations.',
  },
};

/** Says why new files do not advance, and what to do about it. */
export function ProcessingNotice(): ReactNode {
  const { user } = useSession();
  const { data } = useGet('/api/processing', ({ state }) => (state === 'running' ? 15_000 : 3000));
  // That page says by itself that processing is paused.
  const [isInOperations] = useRoute('/operations');
  if (!data || (data.state === 'paused' && isInOperations)) return null;
  if (data.state === 'running') return <TaggingNotice />;
  const { text, remedy } = STOPS[data.state];
  return (
    <div className="banner" role="status">
      <Notice tone="warn">
        {text} {user.role === 'admin' ? remedy : 'If this lasts, tell an admin.'}
      </Notice>
    </div>
  );
}
