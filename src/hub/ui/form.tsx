import type { ReactNode } from 'react';

interface FormProps {
  onSubmit: (values: Record<string, string>) => void;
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
        onSubmit(values as Record<string, string>);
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
