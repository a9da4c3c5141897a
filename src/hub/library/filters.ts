import { useSearchParams } from 'wouter';

const KEYS = [
  'q',
  'looksLike',
  'similarTo',
  'duplicates',
  'status',
  'inUse',
  'collection',
  'mine',
  'myRejected',
  'folder',
  'term',
  'type',
  'color',
  'year',
  'meta',
  'failedCheck',
  'expiresBy',
  'batch',
  'cause',
  'deleted',
  'sort',
];

/** An asset must match each value of these. */
const REPEATABLE = ['folder', 'term', 'type', 'color', 'meta', 'failedCheck'];

export interface Filters {
  /**
   * Holds only the parameters that the API knows, so that a link with tracking parameters still
   * works.
   */
  params: URLSearchParams;
  /** An empty value takes the filter off. */
  set: (key: string, value: string) => void;
  toggle: (key: string, value: string) => void;
  clear: () => void;
}

/** The URL is the only place where filters are kept, so any view can be bookmarked or sent. */
export function useFilters(): Filters {
  const [search, setSearch] = useSearchParams();
  const params = new URLSearchParams(
    [...search].filter(([key, value]) => KEYS.includes(key) && value),
  );
  return {
    params,
    set(key, value) {
      const next = new URLSearchParams(params);
      if (value) next.set(key, value);
      else next.delete(key);
      setSearch(next, { replace: ['q', 'looksLike'].includes(key) && params.has(key) });
    },
    toggle(key, value) {
      const next = new URLSearchParams(params);
      if (next.has(key, value)) next.delete(key, value);
      else if (REPEATABLE.includes(key)) next.append(key, value);
      else next.set(key, value);
      setSearch(next);
    },
    clear: () => setSearch({}),
  };
}

/** To people, an asset is approved for as long as viewers get it, whatever became of a later change. */
export function asSearched(params: URLSearchParams): URLSearchParams {
  const searched = new URLSearchParams(params);
  if (searched.get('status') !== 'approved') return searched;
  searched.delete('status');
  searched.set('inUse', 'true');
  return searched;
}

/** The search as a job takes it, unless it is one that a job cannot act on. */
export function jobFilterOf(params: URLSearchParams): object | undefined {
  // A search by picture ranks assets, and does not say which ones belong.
  if (['looksLike', 'similarTo', 'deleted'].some((key) => params.has(key))) return undefined;
  const filters = [...params].filter(([key]) => key !== 'sort');
  return Object.fromEntries(
    filters.map(([key, value]) => [key, REPEATABLE.includes(key) ? params.getAll(key) : value]),
  );
}
