import { ChevronDown, ChevronRight, Search } from 'lucide-react';
import { useDeferredValue, useMemo, useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { countOf } from '../ui/format.ts';
import { type Term } from './terms.ts';
import { nameOf, parentOf, pathsMatching, SEPARATOR, shownPath } from '../taxonomy/paths.ts';

/** The server stops counting here. */
const MOST_COUNTED = 10_000;
const ROWS_AT_ONCE = 100;
/** A taxonomy of this size starts with every branch open. */
const SMALL = 40;

export function assetCountOf({ assets }: Term): string {
  return `${assets.toLocaleString()}${assets >= MOST_COUNTED ? '+' : ''}`;
}

/** Only open branches are drawn, and long lists in parts, so that thousands of terms stay quick. */
export function TermTree({ terms, chosen }: { terms: Term[]; chosen: string }): ReactNode {
  const [typed, setTyped] = useState('');
  const searched = useDeferredValue(typed).trim();
  const [toggled, setToggled] = useState<Record<string, boolean>>({});
  const { byPath, children } = useMemo(() => indexOf(terms), [terms]);
  const found = useMemo(
    () => (searched ? pathsMatching([...byPath.keys()], searched) : undefined),
    [byPath, searched],
  );

  function link(path: string): ReactNode {
    const term = byPath.get(path)!;
    return (
      <Link
        href={`/terms?${new URLSearchParams({ term: path })}`}
        aria-current={path === chosen ? 'page' : undefined}
      >
        <span className="grow">
          {nameOf(path)} {found && <small>{shownPath(parentOf(path))}</small>}
        </span>{' '}
        {term.examples > 0 && (
          <span className="badge good">{countOf(term.examples, 'example')}</span>
        )}{' '}
        <small title="Assets with this term">{assetCountOf(term)}</small>
      </Link>
    );
  }

  function branch(path: string): ReactNode {
    const below = children.get(path);
    const isOpen = toggled[path] ?? (terms.length <= SMALL || chosen.startsWith(path + SEPARATOR));
    return (
      <>
        {below && (
          <button
            aria-label={`Terms under ${nameOf(path)}`}
            aria-expanded={isOpen}
            onClick={() => setToggled({ ...toggled, [path]: !isOpen })}
          >
            {isOpen ? <ChevronDown aria-hidden /> : <ChevronRight aria-hidden />}
          </button>
        )}
        {link(path)}
        {below && isOpen && <Rows paths={below} row={branch} />}
      </>
    );
  }

  return (
    <nav className="term-tree stack tight" aria-label="Taxonomy">
      <div className="search">
        <Search aria-hidden />
        <input
          type="search"
          aria-label="Find a term"
          placeholder={`Find among ${countOf(terms.length, 'term')}`}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </div>
      {found?.length === 0 && (
        <p className="muted">No term has these words. An admin can add one to the taxonomy.</p>
      )}
      <Rows key={searched} paths={found ?? children.get('') ?? []} row={found ? link : branch} />
    </nav>
  );
}

function indexOf(terms: Term[]): { byPath: Map<string, Term>; children: Map<string, string[]> } {
  const byPath = new Map(terms.map((term) => [term.path, term]));
  const children = new Map<string, string[]>();
  for (const { path } of terms) {
    const parent = byPath.has(parentOf(path)) ? parentOf(path) : '';
    if (!children.has(parent)) children.set(parent, []);
    children.get(parent)?.push(path);
  }
  return { byPath, children };
}

function Rows({ paths, row }: { paths: string[]; row: (path: string) => ReactNode }): ReactNode {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  return (
    <ul>
      {paths.slice(0, shown).map((path) => (
        <li key={path}>{row(path)}</li>
      ))}
      {paths.length > shown && (
        <li>
          <button className="link" onClick={() => setShown(shown + ROWS_AT_ONCE)}>
            Show more of the other {(paths.length - shown).toLocaleString()}
          </button>
        </li>
      )}
    </ul>
  );
}
