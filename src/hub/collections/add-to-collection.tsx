import { useState, type ReactNode } from 'react';
import type { Addition, CollectionView } from '../../http/routes/collections.ts';
import { request } from '../api/client.ts';
import { useChange } from '../api/queries.ts';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { countOf } from '../ui/format.ts';
import { useToast } from '../ui/toasts.tsx';
import { useCollections } from './collections.ts';

interface Props {
  assets: { id: string }[];
}

export function AddToCollection({ assets }: Props): ReactNode {
  return (
    <DialogButton
      label="Add to collection"
      title={`Add ${countOf(assets.length, 'asset')} to a collection`}
    >
      {(close) => <AddForm assets={assets} onAdded={close} />}
    </DialogButton>
  );
}

function AddForm({ assets, onAdded }: Props & { onAdded: () => void }): ReactNode {
  const toast = useToast();
  const open = useCollections().data?.items.filter(({ mayChange }) => mayChange) ?? [];
  const [chosenId, setChosenId] = useState('');
  const add = useChange(
    async ({ name }: Record<string, string>) => {
      const id =
        chosenId || (await request<CollectionView>('POST', '/api/collections', { name })).id;
      // If the assets are refused, a second try must not make a second collection.
      setChosenId(id);
      const assetIds = assets.map((asset) => asset.id);
      return request<Addition>('POST', `/api/collections/${id}/add`, { assetIds });
    },
    ({ passedOver }) => {
      const except =
        passedOver > 0 ? `, except ${countOf(passedOver, 'asset')} that you can no longer see` : '';
      toast({ text: `Added to the collection${except}.` });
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
