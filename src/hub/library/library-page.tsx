import { SlidersHorizontal } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { useTaggingStatus } from '../api/queries.ts';
import { StartedJobList, useStartedJobs } from '../jobs/started-jobs.tsx';
import { FilterActions } from './filter-actions.tsx';
import { hasRole, useSession } from '../session/session.ts';
import { countOf } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Facets } from './facets.tsx';
import { ActiveFilters, SortChoice, StatusFilters } from './filter-bar.tsx';
import { asSearched, useFilters } from './filters.ts';
import { byPicture, hasOnlyWords, useLibrarySearch } from './library-search.ts';
import { Results } from './results.tsx';
import { SearchBox } from './search-box.tsx';
import { Welcome } from './welcome.tsx';

export function LibraryPage(): ReactNode {
  const { user } = useSession();
  const filters = useFilters();
  const jobs = useStartedJobs();
  const [areFiltersOpen, setFiltersOpen] = useState(false);
  const { query, params, isByPicture, note } = useLibrarySearch(asSearched(filters.params));
  const hasModel = useTaggingStatus()?.state === 'ready';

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
          <Facets filters={filters} params={params} />
        </section>
        <div className="stack" aria-busy={query.isPlaceholderData}>
          <div className="row result-count">
            <span className="muted" role="status">
              {first?.isCapped && 'At least '}
              {first && countOf(first.total, 'asset')}
            </span>
            <ActiveFilters filters={filters} />
            {hasModel && hasOnlyWords(params) && Boolean(first?.total) && (
              <Link className="small" href={`/library?${byPicture(params)}`}>
                Search by what the picture shows instead
              </Link>
            )}
            {first && (
              <FilterActions
                params={params}
                total={first.total}
                jobs={jobs}
                onRenamed={(folder) => filters.set('folder', folder)}
              />
            )}
            {!params.has('looksLike') && !params.has('similarTo') && (
              <SortChoice filters={filters} />
            )}
          </div>
          <StartedJobList jobs={jobs} />
          {isByPicture && Boolean(first?.total) && (
            <Notice tone="info">
              No name, tag or metadata has these words, so these are the pictures that look most
              like them.
            </Notice>
          )}
          {note && <p className="muted small">{note}</p>}
          <Loaded query={query}>
            {({ pages }) => (
              <Results
                assets={pages.flatMap(({ items }) => items)}
                params={params}
                jobs={jobs}
                onClear={filters.clear}
              >
                {query.hasNextPage && (
                  <button
                    className="button centred"
                    disabled={query.isFetchingNextPage}
                    onClick={() => void query.fetchNextPage()}
                  >
                    Show more
                  </button>
                )}
              </Results>
            )}
          </Loaded>
        </div>
      </div>
    </Page>
  );
}
