import { useState, type ReactNode } from 'react';
import type { TokenView } from '../../assets/access/credentials.ts';
import { request } from '../api/client.ts';
import { useChange, useGet } from '../api/queries.ts';
import { Action } from '../ui/action.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { formatTime } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Secret } from '../ui/secret.tsx';
import { Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';

const COLUMNS: Record<string, (token: TokenView) => ReactNode> = {
  Label: ({ label }) => label,
  'Acts as': ({ name }) => <strong>{name}</strong>,
  Created: ({ createdAt }) => formatTime(createdAt),
  'Last used': ({ usedAt }) => (usedAt ? formatTime(usedAt) : 'Never'),
  Actions: ({ id }) => (
    <Action
      subject="accounts"
      className="compact"
      run={() => request('DELETE', `/api/tokens/${id}`)}
      confirm={{
        question: 'Revoke this token?',
        consequence: 'Whatever uses it stops working at once.',
      }}
    >
      Revoke
    </Action>
  ),
};

export function Tokens({ names }: { names: string[] }): ReactNode {
  const tokens = useGet('/api/tokens');
  const [isOpen, setOpen] = useState(false);
  const add = (
    <button className="button" disabled={names.length === 0} onClick={() => setOpen(true)}>
      New token
    </button>
  );
  return (
    <Section title="API tokens" lead="A token can do whatever its person can." actions={add}>
      <Loaded query={tokens}>
        {({ items }) => (
          <Table
            label="API tokens"
            rows={items}
            keyOf={({ id }) => id}
            columns={COLUMNS}
            empty="There are no tokens."
          />
        )}
      </Loaded>
      {isOpen && (
        <Dialog title="New token" onClose={() => setOpen(false)}>
          <TokenForm names={names} />
        </Dialog>
      )}
    </Section>
  );
}

function TokenForm({ names }: { names: string[] }): ReactNode {
  const create = useChange(
    ({ name, label }: Record<string, string>) =>
      request('POST', '/api/tokens', {
        name,
        label: label?.trim() || undefined,
      }),
    undefined,
    'accounts',
  );
  if (create.data) return <Secret label="Token" value={create.data.token} />;
  return (
    <Form onSubmit={(values) => create.mutate(values)}>
      <Field label="Acts as">
        <select name="name">
          {names.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
      <Field label="Label" hint="optional: what it is for">
        <input name="label" autoComplete="off" maxLength={200} />
      </Field>
      <Submit change={create} label="Create token" />
    </Form>
  );
}
