import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { TermView } from '../../assets/teaching/terms.ts';
import { request } from '../api/client.ts';
import { queries, useTaggingStatus, type List } from '../api/queries.ts';

export type Term = TermView;

/** True for an example, false for a counter-example, and null for neither. */
export type Verdict = boolean | null;

export const SEPARATOR = ' > ';
const TERMS = '/api/terms';

/** Other approvers may be teaching the same term. */
export const TERM_POLL_MS = 5000;

export function termUrl(path: string): string {
  return `${TERMS}/${encodeURIComponent(path)}`;
}

export function shownPath(path: string): string {
  return path.replaceAll(SEPARATOR, ' › ');
}

export function nameOf(path: string): string {
  return path.split(SEPARATOR).at(-1) ?? path;
}

export function parentOf(path: string): string {
  return path.split(SEPARATOR).slice(0, -1).join(SEPARATOR);
}

function folded(text: string): string {
  return text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();
}

/** The paths that have all the typed words. Those whose own name has them come first. */
export function pathsMatching(paths: string[], typed: string): string[] {
  const words = folded(typed).split(/[\s>›]+/);
  const hasWords = (text: string): boolean => words.every((word) => text.includes(word));
  const found = paths.filter((path) => hasWords(folded(path)));
  const named = found.filter((path) => hasWords(folded(nameOf(path))));
  return [...new Set([...named, ...found])];
}

/** Counting a whole taxonomy is slow, so a mark reloads only its own term. */
export function useTerms(): UseQueryResult<List<Term>> {
  return useQuery({
    queryKey: [TERMS],
    queryFn: () => request<List<Term>>('GET', TERMS),
    refetchOnWindowFocus: false,
  });
}

export function useTerm(path: string): UseQueryResult<Term> {
  return useQuery({
    queryKey: ['term', path],
    async queryFn() {
      const term = await request<Term>('GET', termUrl(path));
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
