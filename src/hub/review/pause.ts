import { useEffect, useState } from 'react';

/** Long enough that a double click, or a key that is pressed twice, decides one asset. */
const PAUSE_MS = 700;

/**
 * True for a moment after the count of decisions has changed, from 0 at first. The pause begins when the page shows what
 * comes next, so a slow page does not use it up.
 */
export function usePauseAfter(decisions: number): boolean {
  const [waitedFor, setWaitedFor] = useState(0);
  useEffect(() => {
    const timer = setTimeout(() => setWaitedFor(decisions), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [decisions]);
  return waitedFor !== decisions;
}
