import { useQuery } from '@tanstack/react-query';
import { Link2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { loadByIds } from '../assets/asset.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { countOf } from '../ui/format.ts';
import { Secret } from '../ui/secret.tsx';
import { Notice } from '../ui/states.tsx';

const DAY_MS = 86_400_000;

type Shared = { assetIds: string[] } | { collectionId: string };

interface Props {
  what: Shared;
  /** Called when the dialog closes, if it made a link. */
  onShared?: () => void;
  className?: string;
}

export function ShareButton({ what, onShared, className = 'primary' }: Props): ReactNode {
  const [isShared, setShared] = useState(false);
  const title = 'assetIds' in what ? countOf(what.assetIds.length, 'asset') : 'the collection';
  const label = (
    <>
      <Link2 aria-hidden /> Share
    </>
  );
  return (
    <DialogButton
      className={className}
      label={label}
      title={`Share ${title}`}
      onClosed={isShared ? onShared : undefined}
    >
      {() => <ShareForm what={what} onCreated={() => setShared(true)} />}
    </DialogButton>
  );
}

/** An asset may have been approved, taken down or deleted since it was ticked. */
async function shareable(what: Shared): Promise<Shared> {
  if (!('assetIds' in what)) return what;
  const assets = await loadByIds(what.assetIds);
  return { assetIds: what.assetIds.filter((id) => assets.get(id)?.actions.includes('share')) };
}

const sizeOf = (what: Shared): number => ('assetIds' in what ? what.assetIds.length : 1);

function ShareForm({ what, onCreated }: { what: Shared; onCreated: () => void }): ReactNode {
  const check = useQuery({
    queryKey: ['shareable', what],
    queryFn: () => shareable(what),
    gcTime: 0,
  });
  const leftOut = sizeOf(what) - sizeOf(check.data ?? what);
  const share = useChange(
    ({ name, days, password }: Record<string, string>) =>
      request('POST', '/api/shares', {
        ...(check.data ?? what),
        name: name?.trim() || undefined,
        expiresAt: new Date(Date.now() + Number(days) * DAY_MS).toISOString(),
        password: password || undefined,
      }),
    onCreated,
    'shares',
  );
  if (share.data) return <Secret label="Link" value={share.data.url} />;
  if (leftOut === sizeOf(what))
    return (
      <Notice tone="warn">
        None of these can be shared. Only approved assets that viewers get can be.
      </Notice>
    );
  return (
    <Form onSubmit={(values) => share.mutate(values, { onError: () => void check.refetch() })}>
      <p className="muted">Anyone with the link can download what was approved, with no account.</p>
      {leftOut > 0 && (
        <Notice tone="info">
          This leaves out {countOf(leftOut, 'asset')} that cannot be shared now.
        </Notice>
      )}
      <Field label="Name" hint="optional, and shown to those who open it">
        <input name="name" autoComplete="off" maxLength={200} />
      </Field>
      <Field label="Expires after">
        <select name="days" defaultValue={30}>
          {[1, 7, 30, 90, 365].map((days) => (
            <option key={days} value={days}>
              {countOf(days, 'day')}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Password" hint="optional">
        <input name="password" type="password" autoComplete="new-password" />
      </Field>
      <Submit
        change={{ ...share, isPending: share.isPending || check.isLoading }}
        label="Create link"
      />
    </Form>
  );
}
