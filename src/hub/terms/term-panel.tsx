import { ArrowLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { countOf } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { MarkedAssets } from './marked-assets.tsx';
import { Teaching } from './teaching.tsx';
import { assetCountOf } from './term-tree.tsx';
import { useTerm, type Term } from './terms.ts';
import { shownPath } from '../taxonomy/paths.ts';

/** Whatever grows with a mark is below the grid, so that no tile moves. */
export function TermPanel({
  path,
  isTeachable,
}: {
  path: string;
  isTeachable: boolean;
}): ReactNode {
  return (
    <div className="term-panel">
      <Link className="button quiet compact back" href="/terms">
        <ArrowLeft aria-hidden />
        All terms
      </Link>
      <Loaded query={useTerm(path)}>
        {(term) => (
          <>
            <div>
              <h2 className="term-name">{shownPath(term.path)}</h2>
              <p className="muted truncate">
                <Link href={`/library?${new URLSearchParams({ term: term.path })}`}>
                  {assetCountOf(term)} {term.assets === 1 ? 'asset' : 'assets'}
                </Link>{' '}
                · {countOf(term.examples, 'example')} ·{' '}
                {countOf(term.counterExamples, 'counter-example')}
              </p>
            </div>
            {term.isGroup && <p>This only groups the terms below it. Teach those.</p>}
            {isTeachable && !term.isGroup && <Teaching term={term} />}
            {isTeachable && !term.isGroup && (
              <Section title="How well it works">
                <p>{estimateOf(term)}</p>
              </Section>
            )}
            <MarkedAssets path={term.path} title="Examples" filter="exampleOf" />
            <MarkedAssets path={term.path} title="Counter-examples" filter="counterExampleOf" />
          </>
        )}
      </Loaded>
    </div>
  );
}

function estimateOf({ precision, recall }: Term): string {
  if (precision === null || recall === null)
    return 'Too few to tell. An estimate needs five examples, and five pictures of something else.';
  const [right, found] = [precision, recall].map((share) => Math.round(share * 100));
  return `When the model gives this term, it is right about ${right}% of the time (precision). It finds about ${found}% of the pictures that show it (recall). Both are estimates from the marked pictures.`;
}
