import { useState, type ReactNode } from 'react';
import { Dialog } from './dialog.tsx';

interface Props {
  label: ReactNode;
  /** The name of a button whose label is an icon, or is the same as another's. */
  name?: string;
  title: string;
  className?: string;
  onClosed?: () => void;
  children: (close: () => void) => ReactNode;
}

export function DialogButton({
  label,
  name,
  title,
  className = '',
  onClosed,
  children,
}: Props): ReactNode {
  const [isOpen, setOpen] = useState(false);

  function close(): void {
    setOpen(false);
    onClosed?.();
  }

  return (
    <>
      <button
        className={`button ${className}`}
        aria-label={name}
        title={name}
        onClick={() => setOpen(true)}
      >
        {label}
      </button>
      {isOpen && (
        <Dialog title={title} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}
