import type { ReactNode } from 'react';
import { request } from '../api/client.ts';
import { assetUrl, type Asset } from './asset.ts';
import { Action } from '../ui/action.tsx';
import { CommentAction } from './comment-action.tsx';

const RESUBMIT = {
  label: 'Send back to review',
  done: 'It waits for review again.',
  question: 'Send it back to review?',
  consequence: 'It goes back as it is now. The approvers will see your comment.',
};

/** The way on for an asset that was rejected, or that failed. */
export function SecondChance({ asset }: { asset: Asset }): ReactNode {
  const { actions } = asset;
  const post = (action: string) => (comment?: string) =>
    request('POST', `${assetUrl(asset)}/${action}`, comment ? { comment } : undefined);
  return (
    <>
      {actions.includes('resubmit') && !actions.includes('reopen') && (
        <CommentAction {...RESUBMIT} run={post('resubmit')} />
      )}
      {actions.includes('reopen') && (
        <Action className="compact" run={post('reopen')} done="It waits for review again.">
          Reopen
        </Action>
      )}
      {actions.includes('retry') && (
        <Action className="compact" run={post('retry')} done="Trying again.">
          Retry
        </Action>
      )}
    </>
  );
}
