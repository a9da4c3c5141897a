import { useState, type ReactNode } from 'react';
import { useChange } from '../api/queries.ts';
import type { Subject } from '../api/subjects.ts';
import { Confirmation } from './confirmation.tsx';
import { useToast } from './toasts.tsx';

interface Props {
  run: () => Promise<unknown>;
  /** The message to show on success. */
  done?: string;
  /** A confirmation to ask for first, for actions that are hard to undo. */
  confirm?: { question: string; consequence: string };
  /** What it changes, if not assets. */
  subject?: Subject;
  label?: string;
  className?: string;
  children: ReactNode;
}

/** A button that makes one change, and says how it went. */
export function Action({
  run,
  done,
  confirm,
  subject,
  label,
  className = '',
  children,
}: Props): ReactNode {
  const toast = useToast();
  const [isAsking, setAsking] = useState(false);
  const change = useChange(run, () => done && toast({ text: done }), subject);

  function start(): void {
    change.mutateAsync().catch((error: Error) => toast({ text: error.message, isError: true }));
  }

  return (
    <>
      <button
        type="button"
        className={`button ${className}`}
        aria-label={label}
        title={label}
        disabled={change.isPending}
        onClick={confirm ? () => setAsking(true) : start}
      >
        {children}
      </button>
      {confirm && isAsking && (
        <Confirmation {...confirm} onConfirm={start} onClose={() => setAsking(false)}>
          {children}
        </Confirmation>
      )}
    </>
  );
}
