import { Copy } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';

/** A link or token that the server keeps only a hash of. */
export function Secret({ label, value }: { label: string; value: string }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [outcome, setOutcome] = useState('Copy it now: it is shown only this once.');

  async function copy(): Promise<void> {
    input.current?.select();
    try {
      await navigator.clipboard.writeText(value);
      setOutcome('Copied.');
    } catch {
      // Pages served over plain HTTP have no clipboard.
      setOutcome('It is selected. Copy it with Ctrl+C or ⌘C.');
    }
  }

  return (
    <>
      <div className="row nowrap">
        <input ref={input} aria-label={label} readOnly value={value} />
        <button autoFocus className="button primary" onClick={() => void copy()}>
          <Copy aria-hidden /> Copy
        </button>
      </div>
      <p className="muted small" role="status">
        {outcome}
      </p>
    </>
  );
}
