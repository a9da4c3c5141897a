import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { request } from '../api/client.ts';
import { assetUrl, type Asset } from '../assets/asset.ts';
import { Action } from '../ui/action.tsx';

const WITHDRAW = {
  question: 'Withdraw the approval?',
  consequence: 'The asset is unpublished, leaves its links and waits for review again.',
};
const DELETE = {
  question: 'Delete this asset?',
  consequence: 'It leaves the library and its links. An admin can restore it until it is purged.',
};

export function AssetActions({ asset }: { asset: Asset }): ReactNode {
  const [, navigate] = useLocation();
  const { status, may } = asset;
  const post = (action: string) => () => request('POST', `${assetUrl(asset)}/${action}`);
  const hasFailed = status === 'failed' || asset.steps.some(({ state }) => state === 'failed');
  const isOpen = status === 'processing' || status === 'awaiting_approval';

  async function remove(): Promise<void> {
    await request('DELETE', assetUrl(asset));
    navigate('/library');
  }

  return (
    <div className="row">
      {may.decide && asset.live && (
        <Action className="compact" run={post('withdraw')} confirm={WITHDRAW} done="Withdrawn.">
          Withdraw
        </Action>
      )}
      {may.decide && status === 'rejected' && (
        <Action className="compact" run={post('reopen')} done="It waits for review again.">
          Reopen
        </Action>
      )}
      {may.operate && (hasFailed || status === 'cancelled') && (
        <Action className="compact" run={post('retry')} done="Trying again.">
          Retry
        </Action>
      )}
      {may.operate && isOpen && (
        <Action className="compact" run={post('cancel')} done="Cancelled.">
          Cancel processing
        </Action>
      )}
      {may.operate && (
        <Action className="compact" run={post('reprocess')} done="Processing again.">
          Reprocess
        </Action>
      )}
      {may.operate && (
        <Action className="compact" run={remove} confirm={DELETE} done="Deleted.">
          Delete
        </Action>
      )}
    </div>
  );
}
