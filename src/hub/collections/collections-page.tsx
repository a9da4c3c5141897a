import { FolderHeart } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { CollectionView } from '../../http/routes/collections.ts';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { ShareButton } from '../shares/share-button.tsx';
import { Action } from '../ui/action.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { countOf } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { collectionsCalled, nameTaken, useCollections } from './collections.ts';

const COLUMNS: Record<string, (collection: CollectionView) => ReactNode> = {
  Name: ({ id, name }) => <Link href={`/library?collection=${id}`}>{name}</Link>,
  Holds: ({ assets }) => countOf(assets, 'asset'),
  'Made by': ({ createdBy }) => createdBy,
  Actions: ({ id, name, mayChange }) =>
    mayChange && (
      <>
        <ShareButton className="compact" what={{ collectionId: id }} />
        <DialogButton
          className="compact"
          label="Rename"
          name={`Rename ${name}`}
          title={`Rename ${name}`}
        >
          {(close) => <RenameForm id={id} name={name} onSaved={close} />}
        </DialogButton>
        <Action
          subject="collections"
          className="compact"
          label={`Delete ${name}`}
          run={() => request('DELETE', `/api/collections/${id}`)}
          confirm={{
            question: `Delete ${name}?`,
            consequence: 'Its links stop working. Its assets stay in the library.',
          }}
        >
          Delete
        </Action>
      </>
    ),
};

export function CollectionsPage(): ReactNode {
  return (
    <Page title="Collections" lead="Named sets of assets, from any folder.">
      <Loaded query={useCollections()}>
        {({ items }) =>
          items.length > 0 ? (
            <Table label="Collections" rows={items} keyOf={({ id }) => id} columns={COLUMNS} />
          ) : (
            <Empty icon={FolderHeart} title="No collections yet">
              <p>
                Contributors make one by ticking assets in the library, and choosing “Add to
                collection”.
              </p>
              <Link className="button" href="/library">
                Go to the library
              </Link>
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function RenameForm({
  id,
  name,
  onSaved,
}: {
  id: string;
  name: string;
  onSaved: () => void;
}): ReactNode {
  const rename = useChange(
    async ({ name: typed = '' }: Record<string, string>) => {
      const other = (await collectionsCalled(typed)).find((each) => each.id !== id);
      if (other) throw nameTaken(other);
      return request('PATCH', `/api/collections/${id}`, { name: typed });
    },
    onSaved,
    'collections',
  );
  return (
    <Form onSubmit={(values) => rename.mutate(values)}>
      <Field label="Name">
        <input name="name" defaultValue={name} autoComplete="off" maxLength={200} required />
      </Field>
      <Submit change={rename} label="Save" />
    </Form>
  );
}
