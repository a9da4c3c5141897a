import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { request } from '../api/client.ts';
import { inWords } from '../ui/format.ts';
import { Loaded } from '../ui/states.tsx';
import { rowsOf, type Facet } from './facet-rows.ts';
import type { Filters } from './filters.ts';

const SHOWN_AT_FIRST = 6;

export function Facets({
  filters,
  params,
}: {
  filters: Filters;
  params: URLSearchParams;
}): ReactNode {
  const url = `/api/facets?${params}` as const;
  const query = useQuery({
    queryKey: [url],
    queryFn: () => request('GET', url),
    placeholderData: keepPreviousData,
  });
  // The results area already shows this error, with a button to try again.
  if (query.error && params.has('looksLike')) return null;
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
  facet,
  filters,
  isCapped,
}: {
  facet: Facet;
  filters: Filters;
  isCapped: boolean;
}): ReactNode {
  const { key, field } = facet;
  const filterOf = (value: string): string => (key === 'meta' ? `${field}:${value}` : value);
  const rows = rowsOf(facet);
  // In a long list, deep branches would crowd out the other top-level values.
  const isBushy =
    rows.length > SHOWN_AT_FIRST && rows.filter(({ depth }) => depth === 0).length > 2;
  const first = rows.filter(({ depth }) => !isBushy || depth === 0).slice(0, SHOWN_AT_FIRST);
  const isChosen = (value: string): boolean => filters.params.has(key, filterOf(value));
  const [isWhole, setWhole] = useState(false);
  return (
    <fieldset className="facet">
      <legend>{key === 'color' ? 'Colour' : inWords(field ?? key)}</legend>
      {rows
        .filter((row) => isWhole || first.includes(row) || isChosen(row.value))
        .map(({ value, count, label, depth }) => (
          <button
            key={value}
            title={value}
            aria-pressed={isChosen(value)}
            onClick={() => filters.toggle(key, filterOf(value))}
          >
            {key === 'color' && <span className="swatch" data-color={value} />}
            <span className="truncate" style={{ marginLeft: `${depth}em` }}>
              {label}
            </span>
            <small>
              {count.toLocaleString()}
              {isCapped && '+'}
            </small>
          </button>
        ))}
      {rows.length > first.length && (
        <button className="more" onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show fewer' : `Show all ${rows.length}`}
        </button>
      )}
    </fieldset>
  );
}
