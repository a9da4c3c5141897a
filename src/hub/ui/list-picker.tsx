import { X } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import { Field } from './form.tsx';
import { itemsOf } from './format.ts';

interface Props {
  label: string;
  hint: string;
  /** The form gets the items under this name, one a line. Those that are only typed count too. */
  name: string;
  initial: string[];
  options: string[];
}

/** Offers known items, and takes others with commas between them. */
export function ListPicker({ label, hint, name, initial, options }: Props): ReactNode {
  const id = useId();
  const [chosen, setChosen] = useState(initial);
  const [typed, setTyped] = useState('');
  const withText = (text: string): string[] => [
    ...new Set([...chosen, ...(options.includes(text) ? [text] : itemsOf(text, /[,;]/))]),
  ];

  function add(text: string): void {
    setChosen(withText(text));
    setTyped('');
  }

  return (
    <div className="stack tight">
      <Field label={label} hint={hint}>
        <input
          list={id}
          autoComplete="off"
          autoCapitalize="none"
          placeholder="Choose or type one, and press Enter"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || !typed) return;
            event.preventDefault();
            add(typed);
          }}
        />
      </Field>
      <datalist id={id}>
        {options
          .filter((option) => !chosen.includes(option))
          .map((option) => (
            <option key={option} value={option} />
          ))}
      </datalist>
      <ul className="chips">
        {chosen.map((item) => (
          <li key={item} className="chip">
            {item}
            <button
              type="button"
              aria-label={`Remove ${item}`}
              onClick={() => setChosen(chosen.filter((other) => other !== item))}
            >
              <X aria-hidden />
            </button>
          </li>
        ))}
      </ul>
      <input type="hidden" name={name} value={withText(typed).join('\n')} />
    </div>
  );
}
