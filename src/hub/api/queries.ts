import {
  MutationCache,
  QueryCache,
  QueryClient,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryResult,
} from '@tanstack/react-query';
import type { TaggingStatus } from '../../operations/tagging-status.ts';
import { ApiError, request } from './client.ts';
import { isAffected, type Subject } from './subjects.ts';

export const SESSION = '/auth/session';

export interface List<Item> {
  items: Item[];
}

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

/** `pollMs` says how soon to ask again, if at all. */
export function useGet<Reply>(
  url: string,
  pollMs?: number | ((reply: Reply) => number | false),
): UseQueryResult<Reply> {
  return useQuery({
    queryKey: [url],
    queryFn: () => request<Reply>('GET', url),
    refetchInterval: ({ state: { data } }) =>
      typeof pollMs === 'function' ? data !== undefined && pollMs(data) : pollMs,
  });
}

/** Reloads the data on screen that a change to the subject can have affected. */
export function reload(subject: Subject): void {
  void queries.invalidateQueries({ predicate: ({ queryKey }) => isAffected(subject, queryKey) });
}

/** A mutation that reloads what it can have affected when it ends. */
export function useChange<Reply, Input = void>(
  change: (input: Input) => Promise<Reply>,
  onSuccess?: (reply: Reply, input: Input) => void,
  subject: Subject = 'assets',
): UseMutationResult<Reply, Error, Input> {
  return useMutation({
    mutationFn: change,
    onSuccess,
    onSettled: () => reload(subject),
  });
}

export function useTaggingStatus(): TaggingStatus | undefined {
  return useGet<TaggingStatus>('/api/tagging', ({ message }) => (message ? 2000 : 60_000)).data;
}
