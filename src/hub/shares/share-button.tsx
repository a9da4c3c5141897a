import { Link2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { countOf } from '../ui/format.ts';
import { Secret } from '../ui/secret.tsx';

const DAY_MS = 86_400_000;

export function ShareButton({ assetIds }: { assetIds: string[] }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button className="button primary" onClick={() => setOpen(true)}>
        <Link2 aria-hidden /> Share
      </button>
      {isOpen && (
        <Dialog title={`Share ${countOf(assetIds.length, 'asset')}`} onClose={() => setOpen(false)}>
          <ShareForm assetIds={assetIds} />
        </Dialog>
      )}
    </>
  );
}

function ShareForm({ assetIds }: { assetIds: string[] }): ReactNode {
  const share = useChange(({ days, password }: Record<string, string>) =>
    request<{ url: string }>('POST', '/api/shares', {
      assetIds,
      expiresAt: new Date(Date.now() + Number(days) * DAY_MS).toISOString(),
      password: password || undefined,
    }),
  );
  if (share.data) return <Secret label="Link" value={share.data.url} />;
  return (
    <Form onSubmit={(values) => share.mutate(values)}>
      <p className="muted">Anyone with the link can download what was approved, with no account.</p>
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
