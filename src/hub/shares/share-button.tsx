import { Link2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { countOf } from '../ui/format.ts';
import { Secret } from '../ui/secret.tsx';
import { Notice } from '../ui/states.tsx';

const DAY_MS = 86_400_000;

interface Props {
  what: { assetIds: string[] } | { collectionId: string };
  /** How many of the selected assets cannot be shared. */
  leftOut?: number;
  className?: string;
}

export function ShareButton({ className = 'primary', ...props }: Props): ReactNode {
  const title =
    'assetIds' in props.what ? countOf(props.what.assetIds.length, 'asset') : 'the collection';
  const label = (
    <>
      <Link2 aria-hidden /> Share
    </>
  );
  return (
    <DialogButton className={className} label={label} title={`Share ${title}`}>
      {() => <ShareForm {...props} />}
    </DialogButton>
  );
}

function ShareForm({ what, leftOut = 0 }: Props): ReactNode {
  const share = useChange(
    ({ name, days, password }: Record<string, string>) =>
      request<{ url: string }>('POST', '/api/shares', {
        ...what,
        name: name?.trim() || undefined,
        expiresAt: new Date(Date.now() + Number(days) * DAY_MS).toISOString(),
        password: password || undefined,
      }),
    undefined,
    'shares',
  );
  if (share.data) return <Secret label="Link" value={share.data.url} />;
  return (
    <Form onSubmit={(values) => share.mutate(values)}>
      <p className="muted">Anyone with the link can download what was approved, with no account.</p>
      {leftOut > 0 && (
        <Notice tone="info">
          This leaves out {countOf(leftOut, 'asset')} that cannot be shared yet.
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
      <Submit change={share} label="Create link" />
    </Form>
  );
}
