import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { useToast } from '../ui/toasts.tsx';

export function ChangePassword(): ReactNode {
  return (
    <DialogButton
      className="quiet icon"
      label={<KeyRound aria-hidden />}
      name="Change your password"
      title="Change your password"
    >
      {() => <PasswordForm />}
    </DialogButton>
  );
}

function PasswordForm(): ReactNode {
  const toast = useToast();
  const change = useChange(
    (body: object) => request('POST', '/api/me/password', body),
    () => toast({ text: 'Your password is changed. Sign in with the new one.' }),
    'accounts',
  );
  return (
    <Form onSubmit={(values) => change.mutate(values)}>
      <p className="muted">This signs you out everywhere.</p>
      <Field label="Current password">
        <input name="current" type="password" autoComplete="current-password" required />
      </Field>
      <Field label="New password">
        <input name="password" type="password" autoComplete="new-password" required />
      </Field>
      <Submit change={change} label="Change password" />
    </Form>
  );
}
