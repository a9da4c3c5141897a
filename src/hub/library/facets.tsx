import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { FacetCounts } from '../../search/count-facets.ts';
import { request } from '../api/client.ts';
import { inWords } from '../ui/format.ts';
import { Loaded } from '../ui/states.tsx';
import type { Filters } from './filters.ts';

type Facet = FacetCounts['facets'][number];

const SHOWN_AT_FIRST = 6;

export function Facets({ filters }: { filters: Filters }): ReactNode {
  const url = `/api/facets?${filters.params}`;
  const query = useQuery({
    queryKey: [url],
    queryFn: () => request<FacetCounts>('GET', url),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {({ facets, isCapped }) =>
        facets
          .filter(({ values }) => values.length > 0)
          .map((facet) => (
            <FacetList key={`${facet.key} ${facet.field}`} {...{ facet, filters, isCapped }} />
          ))
      }
    </Loaded>
  );
}

function FacetList({
  facet: { key, field, values },
  filters,
  isCapped,
}: {
  facet: Facet;
  filters: Filters;
  isCapped: boolean;
}): ReactNode {
  const [isWhole, setWhole] = useState(false);
  return (
    <fieldset className="facet">
      <legend>{key === 'color' ? 'Colour' : inWords(field ?? key)}</legend>
      {(isWhole ? values : values.slice(0, SHOWN_AT_FIRST)).map(({ value, count }) => {
        const filter = key === 'meta' ? `${field}:${value}` : value;
        return (
          <button
            key={value}
            title={value}
            aria-pressed={filters.params.has(key, filter)}
            onClick={() => filters.toggle(key, filter)}
          >
            {key === 'color' && <span className="swatch" data-color={value} />}
            <span className="truncate">{labelOf(key, value)}</span>
            <small>
              {count.toLocaleString()}
              {isCapped && '+'}
            </small>
          </button>
        );
      })}
      {values.length > SHOWN_AT_FIRST && (
        <button className="more" onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show fewer' : `Show all ${values.length}`}
        </button>
      )}
    </fieldset>
  );
}

function labelOf(key: string, value: string): string {
  if (key === 'term') return value.split(' > ').at(-1) ?? value;
  return key === 'color' ? inWords(value) : value;
}
