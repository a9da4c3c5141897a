import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { useGet } from '../api/queries.ts';
import type { Asset } from '../assets/asset.ts';
import { useRemembered } from '../session/remembered.ts';
import { useSession } from '../session/session.ts';
import { Notice } from '../ui/states.tsx';

const REJECTED = 'myRejected=true';

function rejectionOf({ id, version, review, proposal }: Asset): string {
  return `${id} ${version} ${review} ${proposal?.reason}`;
}

/** Tells people that an upload or an edit of theirs was rejected, on every page, until they have looked or dismissed it. */
export function RejectionsNotice(): ReactNode {
  const { user } = useSession();
  const [known, setKnown] = useRemembered<string[]>('rejections', [], localStorage);
  const rejected = useGet(`/api/assets?limit=50&countTo=1&${REJECTED}`, 60_000).data?.items ?? [];
  const news = rejected.filter(
    (asset) =>
      !known.includes(rejectionOf(asset)) && asset.decisions.at(-1)?.approver !== user.name,
  );
  const [first, second] = news;
  if (!first) return null;
  const dismiss = (): void => setKnown(rejected.map(rejectionOf));
  return (
    <div className="banner" role="status">
      <Notice tone="warn">
        {second
          ? `${first.name} and more of your uploads or changes were`
          : `Your ${first.live ? 'change to' : 'upload'} ${first.name} was`}{' '}
        rejected.{' '}
        <Link href={second ? `/library?${REJECTED}` : `/assets/${first.id}`} onClick={dismiss}>
          {second ? 'See which' : 'See why'}
        </Link>{' '}
        ·{' '}
        <button className="link" onClick={dismiss}>
          Dismiss
        </button>
      </Notice>
    </div>
  );
}
