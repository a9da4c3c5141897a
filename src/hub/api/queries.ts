import {
  MutationCache,
  QueryCache,
  QueryClient,
  useMutation,
  useQuery,
  type Query,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import type { TaggingStatus } from '../../operations/tagging-status.ts';
import { ApiError, isGone, request } from './client.ts';
import type { ReplyTo } from './routes.ts';
import { isAffected, type Subject } from './subjects.ts';

export const SESSION = '/auth/session';

function noticeSignOut(error: Error): void {
  if (error instanceof ApiError && error.status === 401) {
    void queries.invalidateQueries({ queryKey: [SESSION] });
  }
}

export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    queries: { retry: false, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});

type Got<Url extends string> = ReplyTo<`GET ${Url}`>;

/** `pollMs` says how soon to ask again, if at all. What the server has stopped giving is taken off the screen. */
export function useGet<Url extends string>(
  url: Url,
  pollMs?: number | ((reply: Got<NoInfer<Url>>) => number | false),
): UseQueryResult<Got<Url>> {
  const query = useQuery<Got<Url>>({
    queryKey: [url],
    queryFn: () => request('GET', url),
    refetchInterval: ({ state: { data } }) =>
      typeof pollMs === 'function' ? data !== undefined && pollMs(data) : pollMs,
  });
  return isGone(query.error) ? Object.assign({}, query, { data: undefined }) : query;
}

/** Reloads the data on screen that a change to the subject can have affected. */
export function reload(subject: Subject): void {
  const isOutdated = ({ queryKey }: Query): boolean => isAffected(subject, queryKey);
  // Unless it is cancelled, a query's first request is not repeated, though its reply may be from before the change.
  void queries
    .cancelQueries({ predicate: (query) => isOutdated(query) && query.state.data === undefined })
    .then(() => queries.invalidateQueries({ predicate: isOutdated }));
}

/** A mutation that reloads what it can have affected when it ends. */
export function useChange<Reply, Input = void>(
  change: (input: Input) => Promise<Reply>,
  onSuccess?: (reply: Reply, input: Input) => void,
  subject: Subject = 'assets',
): UseMutationResult<Reply, Error, Input> {
  return useMutation({
    mutationFn: change,
    meta: { isChange: true },
    onSuccess,
    onSettled: () => reload(subject),
  });
}

/** Reports each change that fails after its form has closed, or has gone on to another change. */
export function onUnseenFailure(report: (error: Error) => void): () => void {
  const unwatched = new WeakSet<object>();
  return queries.getMutationCache().subscribe((event) => {
    if (event.type === 'observerRemoved') unwatched.add(event.mutation);
    if (event.type !== 'updated' || event.action.type !== 'error') return;
    const error: unknown = event.action.error;
    if (event.mutation.meta?.isChange && unwatched.has(event.mutation) && error instanceof Error)
      report(error);
  });
}

export function useTaggingStatus(): TaggingStatus | undefined {
  return useGet('/api/tagging', ({ message }) => (message ? 2000 : 60_000)).data;
}
