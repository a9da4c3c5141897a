import type { ReactNode } from 'react';
import { useChange } from '../api/queries.ts';
import { Field, Form, Submit } from '../ui/form.tsx';
import { FolderInput } from './folder-input.tsx';

interface Props {
  label: string;
  from?: string;
  move: (folder: string) => Promise<unknown>;
  onMoved: () => void;
  /** A note on what will be moved. */
  children: ReactNode;
}

export function MoveForm({ label, from, move, onMoved, children }: Props): ReactNode {
  const change = useChange(move, onMoved);
  return (
    <Form onSubmit={({ folder = '' }) => change.mutate(folder.trim())}>
      {children}
      <Field label={label}>
        <FolderInput name="folder" from={from} />
      </Field>
      <Submit change={change} label="Move" />
    </Form>
  );
}
