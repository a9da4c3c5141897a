import type { ReactNode } from 'react';

interface FormProps {
  /** `button` is the value of the button that was pressed. */
  onSubmit: (values: Record<string, string>, button?: string) => void;
  className?: string;
  children: ReactNode;
}

export function Form({ onSubmit, className = 'stack', children }: FormProps): ReactNode {
  return (
    <form
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        const values = Object.fromEntries(new FormData(event.currentTarget));
        const { submitter } = event.nativeEvent as SubmitEvent;
        onSubmit(values as Record<string, string>, submitter?.getAttribute('value') ?? undefined);
      }}
    >
      {children}
    </form>
  );
}

export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <label className="field">
      <span>
        {label} {hint && <small>{hint}</small>}
      </span>
      {children}
    </label>
  );
}
