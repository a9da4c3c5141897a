import type { ReactNode } from 'react';
import type { UserView } from '../../assets/access/users.ts';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { ROLES, useSession, type Role } from '../session/session.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { inWords, itemsOf } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';

const ABILITIES: Record<Role, string> = {
  viewer: 'finds and downloads approved assets',
  contributor: 'also uploads',
  approver: 'also reviews',
  admin: 'does everything',
};

export function accountUrl({ name }: UserView): string {
  return `/api/users/${encodeURIComponent(name)}`;
}

/** Edits an account, or creates one if `account` is not given. */
export function AccountDialog({
  account,
  onClose,
}: {
  account?: UserView;
  onClose: () => void;
}): ReactNode {
  const { hasOidc } = useSession();
  const save = useChange(
    ({ name, role, folders = '', groups = '', password, readmit }: Record<string, string>) => {
      const listed = itemsOf(folders, '\n');
      const rights = {
        role,
        folders: listed.length > 0 ? listed : null,
        groups: itemsOf(groups, '\n'),
      };
      const secret = { password: password || undefined };
      if (!account)
        return request('POST', '/api/users', {
          name,
          readmit: Boolean(readmit),
          ...rights,
          ...secret,
        });
      // Only what was changed here is sent, so that another admin's changes to the rest stand.
      const changed = (['role', 'folders', 'groups'] as const).filter(
        (key) => JSON.stringify(rights[key]) !== JSON.stringify(account[key]),
      );
      const only = (from: Record<string, unknown>): object =>
        Object.fromEntries(changed.map((key) => [key, from[key]]));
      return request('PATCH', accountUrl(account), {
        ...only(rights),
        was: only(account),
        ...secret,
      });
    },
    onClose,
    'accounts',
  );

  return (
    <Dialog title={account ? `Edit ${account.name}` : 'Add a person'} onClose={onClose}>
      <Form onSubmit={(values) => save.mutate(values)}>
        {!account && (
          <Field label="Name" hint="an email address also gets news of decisions">
            <input name="name" autoComplete="off" autoCapitalize="none" required />
          </Field>
        )}
        <Field label="Role">
          <select name="role" defaultValue={account?.role}>
            {ROLES.map((role) => (
              <option key={role} value={role}>
                {inWords(role)}: {ABILITIES[role]}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Only these folders" hint="one a line, or none for all">
          <textarea name="folders" rows={2} defaultValue={account?.folders?.join('\n')} />
        </Field>
        <Field label="Groups" hint="one a line, for stages of approval and holds">
          <textarea name="groups" rows={2} defaultValue={account?.groups.join('\n')} />
        </Field>
        {account?.signsInWith !== 'oidc' && (
          <Field
            label="Password"
            hint={account ? 'leave empty to keep it' : 'none, if it is only for tokens'}
          >
            <input name="password" type="password" autoComplete="new-password" />
          </Field>
        )}
        {account?.signsInWith === 'oidc' && !account.isSetByHand && (
          <Notice tone="info">
            Single sign-on sets these rights at each sign-in. If you change them here, it stops
            doing so.
          </Notice>
        )}
        {!account && hasOidc && (
          <label className="check">
            <input type="checkbox" name="readmit" />
            This is a single sign-on user who was removed
          </label>
        )}
        <Submit change={save} label="Save" />
      </Form>
    </Dialog>
  );
}
