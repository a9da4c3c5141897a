import { useEffect, useState, type Dispatch, type SetStateAction } from 'react';
import { useSession } from './session.ts';

/** State that is kept for the user across pages and reloads: in this tab, or with `localStorage` in this browser. */
export function useRemembered<Value>(
  name: string,
  initial: Value,
  storage = sessionStorage,
): [Value, Dispatch<SetStateAction<Value>>] {
  const key = `${name} ${useSession().user.name}`;
  const [value, setValue] = useState(() => {
    const kept = storage.getItem(key);
    return kept === null ? initial : (JSON.parse(kept) as Value);
  });
  useEffect(() => storage.setItem(key, JSON.stringify(value)), [storage, key, value]);
  return [value, setValue];
}
