import { Plus } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { UserView } from '../../assets/access/users.ts';
import { request } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { useSession } from '../session/session.ts';
import { Action } from '../ui/action.tsx';
import { inWords } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { AccountDialog, accountUrl } from './account-dialog.tsx';
import { Tokens } from './tokens.tsx';

const SIGN_INS = { password: 'Password', oidc: 'Single sign-on' };

const REMOVING =
  'They are signed out and cannot sign in again. Their tokens and share links stop working. Their assets stay.';
const REMOVING_SELF =
  'You will be signed out at once, and only another admin can let you back in. Your tokens and share links stop working.';

export function AdminPage(): ReactNode {
  const { user } = useSession();
  const accounts = useGet('/api/users');
  const [editing, setEditing] = useState<{ account?: UserView }>();
  const columns: Record<string, (account: UserView) => ReactNode> = {
    Name: ({ name }) => <strong>{name}</strong>,
    Role: ({ role }) => inWords(role),
    Folders: ({ folders }) => folders?.join(', ') ?? 'All',
    Groups: ({ groups }) => groups.join(', '),
    'Signs in with': ({ signsInWith }) => (signsInWith ? SIGN_INS[signsInWith] : 'Tokens only'),
    Actions: (account) => (
      <>
        <button
          className="button compact"
          aria-label={`Edit ${account.name}`}
          onClick={() => setEditing({ account })}
        >
          Edit
        </button>
        {account.signsInWith === 'oidc' && account.isSetByHand && (
          <Action
            subject="accounts"
            className="compact"
            run={() => request('PATCH', accountUrl(account), { followsProvider: true })}
            done="Single sign-on sets their rights at their next sign-in."
          >
            Follow sign-on
          </Action>
        )}
        <Action
          subject="accounts"
          className="compact"
          label={`Remove ${account.name}`}
          run={() => request('DELETE', accountUrl(account))}
          confirm={{
            question:
              account.name === user.name ? 'Remove your own account?' : `Remove ${account.name}?`,
            consequence: account.name === user.name ? REMOVING_SELF : REMOVING,
          }}
        >
          Remove
        </Action>
      </>
    ),
  };
  const add = (
    <button className="button primary" onClick={() => setEditing({})}>
      <Plus aria-hidden /> Add a person
    </button>
  );

  return (
    <Page title="People" lead="Who can sign in, and what they can see and do." actions={add}>
      <Loaded query={accounts}>
        {({ items }) => (
          <>
            <Table
              label="People"
              rows={items}
              keyOf={({ name }) => name}
              columns={columns}
              empty="Nobody has an account yet. Start with one for yourself."
            />
            <Tokens names={items.map(({ name }) => name)} />
          </>
        )}
      </Loaded>
      {editing && (
        <AccountDialog
          {...editing}
          everyone={accounts.data?.items ?? []}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Page>
  );
}
