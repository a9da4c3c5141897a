import { useState, type ReactNode } from 'react';
import type { UserView } from '../../assets/access/users.ts';
import { ApiError, request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { useFolders } from '../assets/folders.ts';
import { ROLES, useSession, type Role } from '../session/session.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { inWords, itemsOf, joined } from '../ui/format.ts';
import { ListPicker } from '../ui/list-picker.tsx';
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

function rightsOf({ role, folders, groups }: UserView): string {
  return joined(inWords(role), folders?.join(', ') ?? 'all folders', groups.join(', '));
}

/** Edits an account, or creates one if `account` is not given. */
export function AccountDialog({
  account,
  everyone,
  onClose,
}: {
  /** As it was when the dialog opened. */
  account?: UserView;
  /** As they are now. */
  everyone: UserView[];
  onClose: () => void;
}): ReactNode {
  const { hasOidc, user } = useSession();
  const knownFolders = useFolders();
  const [chosenRole, setChosenRole] = useState<string>(account?.role ?? 'viewer');
  // A change applies only to the rights that its author saw.
  const [seen, setSeen] = useState(account);
  const latest = everyone.find(({ name }) => name === account?.name);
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
        was: only(seen ?? account),
        ...secret,
      });
    },
    onClose,
    'accounts',
  );
  const isOutdated = save.error instanceof ApiError && save.error.status === 409 && latest;

  return (
    <Dialog title={account ? `Edit ${account.name}` : 'Add a person'} onClose={onClose}>
      <Form onSubmit={(values) => save.mutate(values)}>
        {!account && (
          <Field label="Name" hint="an email address also gets news of decisions">
            <input name="name" autoComplete="off" autoCapitalize="none" required />
          </Field>
        )}
        <Field label="Role">
          <select
            name="role"
            value={chosenRole}
            onChange={({ target }) => setChosenRole(target.value)}
          >
            {ROLES.map((role) => (
              <option key={role} value={role}>
                {inWords(role)}: {ABILITIES[role]}
              </option>
            ))}
          </select>
        </Field>
        {account?.name === user.name && chosenRole !== 'admin' && (
          <Notice tone="warn">
            This is your own account. You lose this page at once, and only another admin can give it
            back.
            <label className="check">
              <input type="checkbox" required />
              Give up my admin role
            </label>
          </Notice>
        )}
        <ListPicker
          label="Only these folders"
          hint="none means all"
          name="folders"
          initial={account?.folders ?? []}
          options={knownFolders}
        />
        <ListPicker
          label="Groups"
          hint="for stages of approval and holds"
          name="groups"
          initial={account?.groups ?? []}
          options={[...new Set(everyone.flatMap(({ groups }) => groups))].sort()}
        />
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
        {isOutdated && (
          <Notice tone="warn">
            Someone has changed {latest.name} meanwhile, to: {rightsOf(latest)}.{' '}
            <button
              type="button"
              className="link"
              onClick={() => {
                setSeen(latest);
                save.reset();
              }}
            >
              Go on from there
            </button>
          </Notice>
        )}
        <Submit change={isOutdated ? { ...save, error: null } : save} label="Save" />
      </Form>
    </Dialog>
  );
}
