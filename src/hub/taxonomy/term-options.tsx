import type { ReactNode } from 'react';
import { queries, useGet } from '../api/queries.ts';
import type { List } from '../api/routes.ts';
import { pathsMatching } from './paths.ts';

const TAXONOMY = '/api/taxonomy';
const MOST_OFFERED = 50;

/** The terms that an input with `list={id}` offers. A browser is slow with thousands of options. */
export function TermOptions({ id, typed }: { id: string; typed: string }): ReactNode {
  const { data } = useGet(TAXONOMY);
  const offered = pathsMatching(data?.items ?? [], typed).slice(0, MOST_OFFERED);
  return (
    <datalist id={id}>
      {offered.map((path) => (
        <option key={path} value={path} />
      ))}
    </datalist>
  );
}

export function isOfferedTerm(text: string): boolean {
  return queries.getQueryData<List<string>>([TAXONOMY])?.items.includes(text) ?? false;
}
