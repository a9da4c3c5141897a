import { useId, useState, type ReactNode } from 'react';
import { useChange } from '../api/queries.ts';
import type { Edit } from '../assets/edits.ts';
import { fieldCalled, FieldName, FieldValue } from '../assets/field-inputs.tsx';
import { valueOf } from '../assets/field-text.ts';
import { hasRole, useSession } from '../session/session.ts';
import { tagsIn, TermOptions } from '../taxonomy/term-options.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { Field, Form, Submit } from '../ui/form.tsx';
import { keysOf } from '../ui/format.ts';

interface Props {
  label: string;
  className?: string;
  title: string;
  /** A note on what will be changed. */
  children?: ReactNode;
  apply: (edit: Edit) => Promise<unknown>;
}

const LIST_CHANGES = {
  add: 'Add to what each asset has',
  remove: 'Remove from what each asset has',
  replace: 'Replace what each asset has',
};
type ListChange = keyof typeof LIST_CHANGES;

export function EditMany({ label, className, title, ...form }: Props): ReactNode {
  return (
    <DialogButton label={label} className={className} title={title}>
      {(close) => <EditForm {...form} onSaved={close} />}
    </DialogButton>
  );
}

function EditForm({
  apply,
  onSaved,
  children,
}: Pick<Props, 'apply' | 'children'> & { onSaved: () => void }): ReactNode {
  const { knownFields } = useSession();
  const [written, setWritten] = useState('');
  const [text, setText] = useState('');
  const [isCleared, setCleared] = useState(false);
  const [listChange, setListChange] = useState<ListChange>('add');
  const known = fieldCalled(knownFields, written);
  const field = known ?? { name: written.trim(), type: 'text' };
  // A field of the team's own may hold a list on some assets.
  const isOwn = field.name !== '' && (!known || known.options !== undefined);
  const mayBeList = !isCleared && (field.type === 'list' || isOwn);

  const save = useChange(async ({ added = '', removed = '' }: Record<string, string>) => {
    const value = isCleared ? null : valueOf(text, field.type === 'list' ? [] : '');
    const values = field.name ? { [field.name]: value } : {};
    const lists = mayBeList ? listChange : 'add';
    const [addTags, removeTags] = [tagsIn(added), tagsIn(removed)];
    if (field.name ? !isCleared && !text.trim() : addTags.length + removeTags.length === 0)
      throw new Error('There is nothing to save. Give a field and its value, or a tag.');
    return apply({
      ...(lists === 'remove' ? { remove: values } : { set: values, lists }),
      addTags,
      removeTags,
    });
  }, onSaved);
  return (
    <Form onSubmit={(values) => save.mutate(values)}>
      {children}
      <p className="muted">
        Where you could not approve an asset alone, an edit voids the approvals of its open review,
        which begins again.
      </p>
      <FieldName text={written} onChange={setWritten} required={text !== '' || isCleared} />
      {!isCleared && (
        <FieldValue field={field} text={text} onChange={setText} required={field.name !== ''} />
      )}
      {mayBeList && (
        <Field label={field.type === 'list' ? 'Change' : 'Where it is a list'}>
          <select
            value={listChange}
            onChange={({ target }) => setListChange(keysOf(LIST_CHANGES)[target.selectedIndex]!)}
          >
            {Object.entries(LIST_CHANGES).map(([change, label]) => (
              <option key={change} value={change}>
                {label}
              </option>
            ))}
          </select>
        </Field>
      )}
      <label className="check">
        <input type="checkbox" checked={isCleared} onChange={() => setCleared(!isCleared)} />
        Remove the whole field from all of them
      </label>
      <Field label="Tags to add" hint="with commas between them">
        <TagInput name="added" />
      </Field>
      <Field label="Tags to remove">
        <TagInput name="removed" />
      </Field>
      <Submit change={save} label="Save" />
    </Form>
  );
}

function TagInput({ name }: { name: string }): ReactNode {
  const [typed, setTyped] = useState('');
  const options = useId();
  const offersTerms = hasRole(useSession().user, 'approver');
  return (
    <>
      <input
        name={name}
        list={offersTerms ? options : undefined}
        autoComplete="off"
        onChange={({ target }) => setTyped(target.value)}
      />
      {offersTerms && <TermOptions id={options} typed={typed} />}
    </>
  );
}
