import type { ReactNode } from 'react';
import { queries, useGet } from '../api/queries.ts';
import type { List } from '../api/routes.ts';
import { itemsOf } from '../ui/format.ts';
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

/** The tags in a text, with commas between them. A term that was offered is one, though it may have a comma in it. */
export function tagsIn(text: string): string[] {
  const terms = queries.getQueryData<List<string>>([TAXONOMY])?.items ?? [];
  const whole = text.trim();
  const isTerm = terms.some((path) => path === whole || path.endsWith(` > ${whole}`));
  return isTerm ? [whole] : itemsOf(text, ',');
}
