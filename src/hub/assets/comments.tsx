import type { ReactNode } from 'react';
import { useGet } from '../api/queries.ts';
import { formatTime, joined } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { assetUrl, type Asset } from './asset.ts';

const VERBS: Record<string, string> = {
  approve: 'approved it',
  reject: 'rejected it',
  withdrawn: 'withdrew it',
  reopened: 'reopened it',
  resubmitted: 'sent it back',
};

const COMMENTED =
  'order=newest&limit=200&type=decision&type=withdrawn&type=reopened&type=resubmitted';

/** What people said about the asset before the decisions of its current review, the newest first. */
export function EarlierComments({ asset }: { asset: Asset }): ReactNode {
  const { data } = useGet(`${assetUrl(asset)}/audit?${COMMENTED}`, 5000);
  const trail = data?.items.toReversed() ?? [];
  const decisions = trail.filter(({ type }) => type === 'decision');
  const current = decisions.slice(decisions.length - asset.decisions.length);
  const comments = trail.flatMap((entry) => {
    const { comment, decision } = entry.detail;
    const verb = VERBS[entry.type === 'decision' ? String(decision) : entry.type];
    return verb && typeof comment === 'string' && !current.includes(entry)
      ? { ...entry, verb, comment }
      : [];
  });
  if (comments.length === 0) return null;
  return (
    <Section title="Earlier comments">
      {comments.reverse().map(({ at, actor, version, verb, comment }) => (
        <p key={at + actor}>
          {actor} {verb}: “{comment}”{' '}
          <small className="muted">{joined(`Version ${version}`, formatTime(at))}</small>
        </p>
      ))}
    </Section>
  );
}
