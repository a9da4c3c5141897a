import { useState, type ReactNode } from 'react';
import type { CollectionView } from '../../http/routes/collections.ts';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { useSession } from '../session/session.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { countOf } from '../ui/format.ts';
import { useToast } from '../ui/toasts.tsx';
import { collectionsCalled, nameTaken, useCollections } from './collections.ts';

interface Props {
  assets: { id: string }[];
  onAdded?: () => void;
}

/** The name of one of the user's own collections means that one. Somebody else's, which may have links, has to be chosen. */
async function collectionFor(name: string, user: string): Promise<CollectionView> {
  const namesakes = await collectionsCalled(name);
  const own = namesakes.find(({ createdBy }) => createdBy === user);
  if (!own && namesakes[0]) throw nameTaken(namesakes[0]);
  return own ?? request('POST', '/api/collections', { name });
}

export function AddToCollection({ assets, onAdded }: Props): ReactNode {
  return (
    <DialogButton
      label="Add to collection"
      title={`Add ${countOf(assets.length, 'asset')} to a collection`}
    >
      {(close) => (
        <AddForm
          assets={assets}
          onAdded={() => {
            close();
            onAdded?.();
          }}
        />
      )}
    </DialogButton>
  );
}

function AddForm({ assets, onAdded }: Required<Props>): ReactNode {
  const toast = useToast();
  const { user } = useSession();
  const open = useCollections().data?.items.filter(({ mayChange }) => mayChange) ?? [];
  const [chosenId, setChosenId] = useState('');
  const add = useChange(
    async ({ name = '' }: Record<string, string>) => {
      const collection =
        open.find(({ id }) => id === chosenId) ?? (await collectionFor(name, user.name));
      const assetIds = assets.map((asset) => asset.id);
      const added = await request('POST', `/api/collections/${collection.id}/add`, { assetIds });
      return { ...added, name: collection.name };
    },
    ({ passedOver, name }) => {
      const except =
        passedOver > 0 ? `, except ${countOf(passedOver, 'asset')} that you can no longer see` : '';
      toast({ text: `Added to “${name}”${except}.` });
      onAdded();
    },
    'collections',
  );
  return (
    <Form onSubmit={(values) => add.mutate(values)}>
      <Field label="Collection">
        <select value={chosenId} onChange={({ target }) => setChosenId(target.value)}>
          <option value="">A new one</option>
          {open.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </Field>
      {!chosenId && (
        <Field label="Name">
          <input name="name" autoComplete="off" maxLength={200} required />
        </Field>
      )}
      <Submit change={add} label="Add" />
    </Form>
  );
}
