import { Search } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { useShortcuts } from '../ui/shortcuts.ts';
import type { Filters } from './filters.ts';

const PAUSE_MS = 250;

export function SearchBox({ filters }: { filters: Filters }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  // What is typed and not yet in the URL.
  const [draft, setDraft] = useState<string>();
  // New words take the place of those of a picture search, which stays one.
  const key = filters.params.has('looksLike') && !filters.params.has('q') ? 'looksLike' : 'q';
  useShortcuts({ '/': () => input.current?.focus() });
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => {
      filters.set(key, draft);
      setDraft(undefined);
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [draft, filters, key]);

  return (
    <div className="search" role="search">
      <Search aria-hidden />
      <input
        ref={input}
        type="search"
        aria-label="Search"
        placeholder="Search names, tags, metadata and what pictures show"
        maxLength={500}
        value={draft ?? filters.params.get(key) ?? ''}
        onChange={({ target }) => setDraft(target.value)}
      />
    </div>
  );
}
