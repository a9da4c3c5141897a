import type { ReactNode } from 'react';
import { Dialog } from './dialog.tsx';

interface Props {
  question: string;
  consequence: string;
  onConfirm: () => void;
  /** Called after either answer. */
  onClose: () => void;
  /** The label of the button that goes ahead. */
  children: ReactNode;
}

export function Confirmation({
  question,
  consequence,
  onConfirm,
  onClose,
  children,
}: Props): ReactNode {
  return (
    <Dialog title={question} onClose={onClose}>
      <p className="muted">{consequence}</p>
      <div className="row end">
        <button className="button" onClick={onClose}>
          Go back
        </button>
        <button
          className="button danger"
          onClick={() => {
            onClose();
            onConfirm();
          }}
        >
          {children}
        </button>
      </div>
    </Dialog>
  );
}
