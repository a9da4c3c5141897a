import type { ReactNode } from 'react';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { assetUrl, type Asset } from '../assets/asset.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { Secret } from '../ui/secret.tsx';

/** For a review that takes a signal in Temporal only with a proof of who sent it. */
export function SignalProof({ asset }: { asset: Asset }): ReactNode {
  if (!asset.signalNeedsProof || !asset.actions.includes('approve')) return null;
  return (
    <DialogButton className="compact" label="Decide in Temporal" title="Decide by a signal">
      {() => <ProofForm asset={asset} />}
    </DialogButton>
  );
}

function ProofForm({ asset }: { asset: Asset }): ReactNode {
  const { version, review } = asset;
  const change = useChange(
    async (decision: string) => {
      const { workflowId, ...sender } = await request('POST', `${assetUrl(asset)}/proof`, {
        version,
        review,
      });
      return { workflowId, signal: JSON.stringify({ decision, ...sender }) };
    },
    undefined,
    'nothing',
  );
  if (change.data) {
    return (
      <>
        <p className="muted">
          Send this as the signal <code>decide</code> to the workflow{' '}
          <code>{change.data.workflowId}</code>. It works once, and only in this review.
        </p>
        <Secret label="Signal" value={change.data.signal} />
      </>
    );
  }
  return (
    <Form onSubmit={({ decision = 'approve' }) => change.mutate(decision)}>
      <p className="muted">This review takes a signal only with a proof that it comes from you.</p>
      <Field label="Decision">
        <select name="decision">
          <option value="approve">Approve</option>
          <option value="reject">Reject</option>
        </select>
      </Field>
      <Submit change={change} label="Get the signal" />
    </Form>
  );
}
