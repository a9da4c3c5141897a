import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CollectionView } from '../../http/routes/collections.ts';
import { STATUSES } from '../assets/status.tsx';
import { useCollections } from '../collections/collections.ts';
import { useSession } from '../session/session.ts';
import { Field } from '../ui/form.tsx';
import { inWords } from '../ui/format.ts';
import type { Filters } from './filters.ts';

const SHOWN_ELSEWHERE = ['q', 'status', 'mine', 'duplicates', 'deleted', 'sort'];

const SORTS = {
  createdAt: 'Oldest first',
  '-takenAt': 'Latest taken',
  takenAt: 'Earliest taken',
  name: 'Name',
  '-rating': 'Highest rated',
  '-bytes': 'Largest',
};

function labelOf(key: string, value: string, collections: CollectionView[]): string {
  if (key === 'collection')
    return `Collection: ${collections.find(({ id }) => id === value)?.name ?? '…'}`;
  if (key === 'batch') return 'One batch';
  if (key === 'myRejected') return 'My rejected uploads and changes';
  if (key === 'inUse') return 'Approved';
  if (key === 'similarTo') return 'Similar to one picture';
  return key === 'meta' ? inWords(value.replace(':', ': ')) : `${inWords(key)}: ${value}`;
}

export function ActiveFilters({ filters }: { filters: Filters }): ReactNode {
  const collections = useCollections().data?.items ?? [];
  const active = [...filters.params].filter(([key]) => !SHOWN_ELSEWHERE.includes(key));
  return active.map(([key, value]) => {
    const label = labelOf(key, value, collections);
    return (
      <span key={key + value} className="chip term">
        {label}
        <button
          aria-label={`Remove the filter ${label}`}
          onClick={() => filters.toggle(key, value)}
        >
          <X aria-hidden />
        </button>
      </span>
    );
  });
}

export function SortChoice({ filters }: { filters: Filters }): ReactNode {
  return (
    <select
      className="sort"
      aria-label="Sort by"
      value={filters.params.get('sort') ?? ''}
      onChange={({ target }) => filters.set('sort', target.value)}
    >
      <option value="">{filters.params.has('q') ? 'Best match' : 'Newest first'}</option>
      {Object.entries(SORTS).map(([sort, label]) => (
        <option key={sort} value={sort}>
          {label}
        </option>
      ))}
    </select>
  );
}

/** Filters for users who may also see unapproved assets. */
export function StatusFilters({ filters }: { filters: Filters }): ReactNode {
  const { user } = useSession();
  const flag = (key: string, label: string): ReactNode => (
    <label className="check">
      <input
        type="checkbox"
        checked={filters.params.has(key)}
        onChange={() => filters.toggle(key, 'true')}
      />
      {label}
    </label>
  );
  return (
    <div className="stack tight">
      <select
        aria-label="Status"
        value={filters.params.get('status') ?? ''}
        onChange={({ target }) => filters.set('status', target.value)}
      >
        <option value="">Any status</option>
        {Object.entries(STATUSES).map(([status, { label }]) => (
          <option key={status} value={status}>
            {label}
          </option>
        ))}
      </select>
      <Field label="Expires by">
        <input
          type="date"
          value={filters.params.get('expiresBy') ?? ''}
          onChange={({ target }) => filters.set('expiresBy', target.value)}
        />
      </Field>
      {flag('mine', 'Only my uploads')}
      {flag('duplicates', 'Only duplicates')}
      {user.role === 'admin' && flag('deleted', 'Only deleted')}
    </div>
  );
}
