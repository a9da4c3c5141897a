import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { request } from '../api/client.ts';
import { assetUrl, type Asset } from '../assets/asset.ts';
import { Action } from '../ui/action.tsx';
import { CommentAction } from '../assets/comment-action.tsx';
import { SecondChance } from '../assets/second-chance.tsx';
import { SignalProof } from './signal-proof.tsx';

const WITHDRAW = {
  label: 'Withdraw',
  done: 'Withdrawn.',
  question: 'Withdraw the approval?',
  consequence: 'The asset is unpublished, leaves its links and waits for review again.',
};
const HOLD = {
  label: 'Put on hold',
  done: 'It is on hold.',
  question: 'Put this asset on hold?',
  consequence:
    'It is taken down everywhere, with every asset that has the same file. Only your groups or an admin can lift the hold.',
  needsReason: true,
};
const LIFT = {
  label: 'Lift the hold',
  done: 'Your hold is lifted.',
  question: 'Lift the hold?',
  consequence: 'The asset and its copies are published again if they are approved.',
};
const DELETE = {
  question: 'Delete this asset?',
  consequence: 'It leaves the library and its links. An admin can restore it until it is purged.',
};

export function AssetActions({ asset }: { asset: Asset }): ReactNode {
  const [, navigate] = useLocation();
  const { actions } = asset;
  const post = (action: string) => (comment?: string) =>
    request('POST', `${assetUrl(asset)}/${action}`, comment ? { comment } : undefined);
  const hold = (reason?: string): Promise<unknown> =>
    request('POST', `${assetUrl(asset)}/hold`, { reason });
  const lift = (comment?: string): Promise<unknown> =>
    request('DELETE', `${assetUrl(asset)}/hold?${new URLSearchParams(comment ? { comment } : {})}`);

  async function remove(): Promise<void> {
    await request('DELETE', assetUrl(asset));
    navigate('/library');
  }

  return (
    <div className="row">
      {actions.includes('withdraw') && <CommentAction {...WITHDRAW} run={post('withdraw')} />}
      {actions.includes('hold') && <CommentAction {...HOLD} run={hold} />}
      {actions.includes('lift') && <CommentAction {...LIFT} run={lift} />}
      <SignalProof asset={asset} />
      <SecondChance asset={asset} />
      {actions.includes('cancel') && (
        <Action className="compact" run={post('cancel')} done="Cancelled.">
          Cancel processing
        </Action>
      )}
      {actions.includes('reprocess') && (
        <Action className="compact" run={post('reprocess')} done="Processing again.">
          Reprocess
        </Action>
      )}
      {actions.includes('restore') && (
        <Action className="compact" run={post('restore')} done="Restored.">
          Restore
        </Action>
      )}
      {actions.includes('delete') && (
        <Action className="compact" run={remove} confirm={DELETE} done="Deleted.">
          Delete
        </Action>
      )}
    </div>
  );
}
