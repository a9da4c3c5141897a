import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { SlidersHorizontal } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { request } from '../api/client.ts';
import { isBusy, type AssetList } from '../assets/asset.ts';
import { hasRole, useSession } from '../session/session.ts';
import { countOf } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Facets } from './facets.tsx';
import { ActiveFilters, StatusFilters } from './filter-bar.tsx';
import { useFilters } from './filters.ts';
import { Results } from './results.tsx';
import { SearchBox } from './search-box.tsx';
import { Welcome } from './welcome.tsx';

export function LibraryPage(): ReactNode {
  const { user } = useSession();
  const filters = useFilters();
  const [areFiltersOpen, setFiltersOpen] = useState(false);
  const url = `/api/assets?limit=60&countTo=1000&${filters.params}`;
  const query = useInfiniteQuery({
    queryKey: ['library', url],
    queryFn: ({ pageParam }) =>
      request<AssetList>('GET', pageParam ? `${url}&cursor=${pageParam}` : url),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state: { data } }) =>
      data?.pages.length === 1 && data.pages[0]!.items.some(isBusy) && 2000,
  });

  const first = query.data?.pages[0];
  if (first?.total === 0 && filters.params.size === 0 && !query.isPlaceholderData)
    return <Welcome />;
  return (
    <Page title="Library" isWide actions={<SearchBox filters={filters} />}>
      <div className="library">
        <button
          className="button filters-toggle"
          aria-expanded={areFiltersOpen}
          onClick={() => setFiltersOpen(!areFiltersOpen)}
        >
          <SlidersHorizontal aria-hidden /> Filters
        </button>
        <section className="filters" aria-label="Filters">
          {hasRole(user, 'contributor') && <StatusFilters filters={filters} />}
          <Facets filters={filters} />
        </section>
        <div className="stack" aria-busy={query.isPlaceholderData}>
          <div className="row result-count">
            <span className="muted" role="status">
              {first?.isCapped && 'At least '}
              {first && countOf(first.total, 'asset')}
            </span>
            <ActiveFilters filters={filters} />
          </div>
          <Loaded query={query}>
            {({ pages }) => (
              <Results assets={pages.flatMap(({ items }) => items)} onClear={filters.clear} />
            )}
          </Loaded>
          {query.hasNextPage && (
            <button
              className="button centred"
              disabled={query.isFetchingNextPage}
              onClick={() => void query.fetchNextPage()}
            >
              Show more
            </button>
          )}
        </div>
      </div>
    </Page>
  );
}
