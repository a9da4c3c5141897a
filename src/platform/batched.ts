import { setImmediate as nextTurn } from 'node:timers/promises';

/** Within what a statement may have as parameters. */
const MOST_KEYS = 500;

/**
 * Lets the callers of one turn of the event loop share a call of `load`. That call begins after all of
 * them have asked, so nobody gets an answer that is older than the question.
 */
export function batched<Value>(
  load: (keys: string[]) => Promise<ReadonlyMap<string, Value>>,
): (key: string) => Promise<Value | undefined> {
  let next: { keys: Set<string>; values: ReturnType<typeof load> } | undefined;
  return async (key) => {
    if (!next || next.keys.size === MOST_KEYS) {
      const keys = new Set<string>();
      const values = nextTurn().then(() => {
        if (next?.keys === keys) next = undefined;
        return load([...keys]);
      });
      next = { keys, values };
    }
    next.keys.add(key);
    return (await next.values).get(key);
  };
}
