import { useInfiniteQuery, useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { request } from '../api/client.ts';
import { titleOf, type Asset } from '../assets/asset.ts';
import { Picture } from '../assets/picture.tsx';
import { Section } from '../ui/page.tsx';
import { Loaded, Problem } from '../ui/states.tsx';
import { saveMark, TERM_POLL_MS } from './terms.ts';

interface Props {
  path: string;
  title: string;
  filter: 'exampleOf' | 'counterExampleOf';
}

export function MarkedAssets({ path, title, filter }: Props): ReactNode {
  const url = `/api/assets?limit=24&countTo=1&${new URLSearchParams({ [filter]: path })}` as const;
  const query = useInfiniteQuery({
    queryKey: ['term', path, filter],
    queryFn: ({ pageParam }) => request('GET', `${url}${pageParam && `&cursor=${pageParam}`}`),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: TERM_POLL_MS,
  });
  return (
    <Section title={title}>
      <Loaded query={query}>
        {(assets) =>
          assets.length === 0 ? (
            <p className="muted">None yet.</p>
          ) : (
            <ul className="tiles small-tiles" aria-label={title}>
              {assets.map((asset) => (
                <Marked key={asset.id} path={path} asset={asset} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {query.hasNextPage && (
        <button className="button centred" onClick={() => void query.fetchNextPage()}>
          Show more
        </button>
      )}
    </Section>
  );
}

function Marked({ path, asset }: { path: string; asset: Asset }): ReactNode {
  const takeBack = useMutation({ mutationFn: () => saveMark(path, asset.id, null) });
  return (
    <li className="tile stack tight">
      <Link href={`/assets/${asset.id}`}>
        <Picture asset={asset} size="thumbnail" />
        <strong className="truncate">{titleOf(asset)}</strong>
      </Link>
      <button
        className="button compact"
        aria-label={`Take back ${asset.name}`}
        disabled={takeBack.isPending}
        onClick={() => takeBack.mutate()}
      >
        Take back
      </button>
      <Problem error={takeBack.error} />
    </li>
  );
}
