import { useState, type ReactNode } from 'react';
import { useSession } from '../session/session.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Form, Submit } from '../ui/form.tsx';
import { inWords } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import type { Asset } from './asset.ts';
import { EditWarning } from './edit-warning.tsx';
import { useEdit, type Edit } from './edits.ts';
import { fieldCalled, FieldName, FieldValue } from './field-inputs.tsx';
import { textOf, valueOf } from './field-text.ts';

interface Props {
  asset: Asset;
  /** The field to edit, or an empty string to add a new one. */
  field: string;
  isEdited: boolean;
  /** The text to start from, if it is not the field's value. */
  draft?: string;
  onEdited?: (asset: Asset) => void;
  onClose: () => void;
}

export function FieldDialog({
  asset,
  field,
  isEdited,
  draft,
  onEdited,
  onClose,
}: Props): ReactNode {
  const { knownFields } = useSession();
  // An edit applies only to the asset as its author saw it.
  const [seen, setSeen] = useState(asset);
  const [written, setWritten] = useState(field);
  const [typed, setTyped] = useState(draft);
  const known = fieldCalled(knownFields, written);
  const name = field || (known?.name ?? written.trim());
  const current = seen.metadata[name];
  const isList = known?.type === 'list' || Array.isArray(current);
  const text = typed ?? textOf(current);
  const latest = textOf(asset.metadata[name]);
  const isOutdated =
    latest !== textOf(current) || asset.review !== seen.review || asset.version !== seen.version;
  const edit = useEdit({ ...seen, editVoids: asset.editVoids }, (edited) => {
    onEdited?.(edited);
    onClose();
  });
  const save = (change: Edit): void => edit.mutate({ ...change, was: { [name]: current ?? null } });

  return (
    <Dialog title={field ? `Edit “${inWords(field)}”` : 'Add a field'} onClose={onClose}>
      <Form
        onSubmit={() =>
          save({ set: { [name]: valueOf(text, isList ? [current].flat() : current) } })
        }
      >
        {!field && <FieldName text={written} onChange={setWritten} required />}
        <FieldValue
          field={{ ...known, name, type: isList ? 'list' : (known?.type ?? 'text') }}
          text={text}
          onChange={setTyped}
          required
        />
        {isOutdated && (
          <Notice tone="warn">
            Someone has changed this asset meanwhile. This field is now{' '}
            {latest ? `“${latest.replaceAll('\n', ', ')}”` : 'empty'}.{' '}
            <button
              type="button"
              className="link"
              onClick={() => {
                setSeen(asset);
                edit.reset();
              }}
            >
              Go on from there
            </button>
          </Notice>
        )}
        <EditWarning asset={asset} />
        <Submit change={isOutdated ? { ...edit, error: null } : edit} label="Save">
          {isEdited && (
            <button
              type="button"
              className="button quiet"
              onClick={() => save({ revert: [field] })}
            >
              Undo edits
            </button>
          )}
          {field && (
            <button
              type="button"
              className="button quiet"
              onClick={() => save({ set: { [field]: null } })}
            >
              Remove
            </button>
          )}
        </Submit>
      </Form>
    </Dialog>
  );
}
