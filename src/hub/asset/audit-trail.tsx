import { useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { request } from '../api/client.ts';
import { assetUrl, type Asset } from '../assets/asset.ts';
import { formatTime } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Table } from '../ui/table.tsx';
import { entryInWords } from './audit-words.ts';

export function AuditTrail({ asset }: { asset: Asset }): ReactNode {
  const url = `${assetUrl(asset)}/audit?order=newest&limit=50` as const;
  const trail = useInfiniteQuery({
    queryKey: [url],
    queryFn: ({ pageParam }) => request('GET', `${url}${pageParam && `&cursor=${pageParam}`}`),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    refetchInterval: 5000,
  });
  return (
    <Section title="Audit trail">
      <Loaded query={trail}>
        {({ pages }) => (
          <Table
            label="Audit trail"
            rows={pages
              .flatMap(({ items }) => items)
              .map((entry, place) => ({ ...entry, ...entryInWords(entry), place }))}
            keyOf={({ place }) => place}
            columns={{
              What: ({ title, detail }) => (
                <span>
                  {title} <small>{detail}</small>
                </span>
              ),
              Version: ({ version }) => version,
              Who: ({ actor }) => actor,
              When: ({ at }) => formatTime(at),
            }}
          />
        )}
      </Loaded>
      {trail.hasNextPage && (
        <div className="row">
          <button
            className="button compact"
            disabled={trail.isFetchingNextPage}
            onClick={() => void trail.fetchNextPage()}
          >
            Show earlier entries
          </button>
        </div>
      )}
    </Section>
  );
}
