import {
  keepPreviousData,
  useInfiniteQuery,
  type InfiniteData,
  type UseInfiniteQueryResult,
} from '@tanstack/react-query';
import { ApiError, request } from '../api/client.ts';
import { isBusy, type AssetList } from '../assets/asset.ts';

const REFRESH_MS_A_PAGE = 30_000;

type Pages = UseInfiniteQueryResult<InfiniteData<AssetList>>;

export interface LibrarySearch {
  query: Pages;
  /** The parameters that were actually searched with, which the facets must use too. */
  params: URLSearchParams;
  /** True if the text search found nothing, so the results come from picture search instead. */
  isByPicture: boolean;
  /** Why picture search was not available. */
  note?: string;
}

/** Returns the same filters, with the text query turned into a picture search. */
export function byPicture(params: URLSearchParams): URLSearchParams {
  const next = new URLSearchParams(params);
  next.set('looksLike', params.get('q')?.replace(/\*\s*$/, '') ?? '');
  next.delete('q');
  next.delete('sort');
  return next;
}

export function hasOnlyWords(params: URLSearchParams): boolean {
  const q = params.get('q') ?? '';
  // Picture search cannot keep to a phrase, or leave a word out.
  const hasWords = /[\p{L}\p{N}]/u.test(q) && !/["“„]|(^|\s)-\S/.test(q);
  return hasWords && !params.has('looksLike') && !params.has('similarTo');
}

export function useLibrarySearch(params: URLSearchParams): LibrarySearch {
  const asked = usePages(params, true);
  const foundNothing = asked.data?.pages[0]?.total === 0 && hasOnlyWords(params);
  const pictures = usePages(byPicture(params), foundNothing && !asked.isPlaceholderData);
  if (foundNothing && !pictures.error)
    return { query: pictures, params: byPicture(params), isByPicture: true };
  // The user did not ask for picture search, so its being unavailable is a note and not an error.
  const lacksModel =
    foundNothing && pictures.error instanceof ApiError && pictures.error.status === 503;
  return {
    query: asked,
    params,
    isByPicture: false,
    note: lacksModel ? pictures.error?.message : undefined,
  };
}

function usePages(params: URLSearchParams, enabled: boolean): Pages {
  const url = `/api/assets?limit=60&countTo=1000&${params}` as const;
  return useInfiniteQuery({
    enabled,
    queryKey: ['library', url],
    queryFn: ({ pageParam }) => request('GET', `${url}${pageParam && `&cursor=${pageParam}`}`),
    initialPageParam: '',
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state: { data } }) => {
      const pages = data?.pages ?? [];
      if (pages.length === 1 && pages[0]?.items.some(isBusy)) return 2000;
      // What has been taken down must leave a page that stays open.
      return pages.length > 0 && pages.length * REFRESH_MS_A_PAGE;
    },
  });
}
