import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { TermView } from '../../assets/teaching/terms.ts';
import { request } from '../api/client.ts';
import { queries, useTaggingStatus } from '../api/queries.ts';
import type { List } from '../api/routes.ts';

export type Term = TermView;

/** True for an example, false for a counter-example, and null for neither. */
export type Verdict = boolean | null;

const TERMS = '/api/terms';

/** Other approvers may be teaching the same term. */
export const TERM_POLL_MS = 5000;

export function termUrl(path: string): `/api/terms/${string}` {
  return `${TERMS}/${encodeURIComponent(path)}`;
}

/** Counting a whole taxonomy is slow, so a mark reloads only its own term. */
export function useTerms(): UseQueryResult<List<Term>> {
  return useQuery({
    queryKey: [TERMS],
    queryFn: () => request('GET', TERMS),
    refetchOnWindowFocus: false,
  });
}

export function useTerm(path: string): UseQueryResult<Term> {
  return useQuery({
    queryKey: ['term', path],
    async queryFn() {
      const term = await request('GET', termUrl(path));
      queries.setQueryData<List<Term>>(
        [TERMS],
        (all) => all && { items: all.items.map((it) => (it.path === term.path ? term : it)) },
      );
      return term;
    },
    refetchInterval: TERM_POLL_MS,
  });
}

export async function saveMark(path: string, assetId: string, is: Verdict): Promise<void> {
  const url = `${termUrl(path)}/examples/${encodeURIComponent(assetId)}`;
  await (is === null ? request('DELETE', url) : request('PUT', url, { is }));
  void queries.invalidateQueries({ queryKey: ['term'] });
}

export function useWhyUnteachable(): string | undefined {
  const status = useTaggingStatus();
  if (status?.state === 'off')
    return 'Tagging is off, so nothing can be taught. An admin can switch on the local model.';
  if (status?.isOutsideService)
    return 'An outside service does the tagging, so nothing can be taught. Only the local model learns from examples.';
  return undefined;
}
