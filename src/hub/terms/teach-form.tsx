import { useId, useState, type ReactNode } from 'react';
import { useChange } from '../api/queries.ts';
import { Field, Form, Submit } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { TermOptions } from '../taxonomy/term-options.tsx';
import { useWhyUnteachable } from './terms.ts';

interface Props {
  start: (job: { action: 'teach'; term: string; is: boolean }) => Promise<unknown>;
  onStarted: () => void;
  /** A note on what will be marked. */
  children?: ReactNode;
}

/** Marks many assets as examples or counter-examples of a term. */
export function TeachForm({ start, onStarted, children }: Props): ReactNode {
  const options = useId();
  const [term, setTerm] = useState('');
  const change = useChange(start, onStarted);
  const obstacle = useWhyUnteachable();
  if (obstacle) return <Notice tone="warn">{obstacle}</Notice>;
  return (
    <Form
      onSubmit={({ is }) => change.mutate({ action: 'teach', term: term.trim(), is: is === 'yes' })}
    >
      {children}
      <Field label="Term" hint="type to search the taxonomy">
        <input
          list={options}
          autoComplete="off"
          required
          value={term}
          onChange={({ target }) => setTerm(target.value)}
        />
      </Field>
      <TermOptions id={options} typed={term} />
      <Field label="Mark them as">
        <select name="is">
          <option value="yes">Examples: they show it</option>
          <option value="no">Counter-examples: they do not</option>
        </select>
      </Field>
      <Submit change={change} label="Mark" />
    </Form>
  );
}
