import type { ReactNode } from 'react';
import { Form } from '../ui/form.tsx';
import { countOf } from '../ui/format.ts';
import { Section } from '../ui/page.tsx';
import { Notice, Problem } from '../ui/states.tsx';
import type { Candidates } from './candidates.ts';
import { JudgingGrid } from './judging-grid.tsx';
import { useJudging } from './judging.ts';
import { type Term } from './terms.ts';
import { nameOf } from '../taxonomy/paths.ts';

const ENOUGH_EXAMPLES = 5;

const LEADS: Record<Candidates['from'], string> = {
  name: 'These are guesses from the name alone. For a code name or a logo, search for the first examples.',
  examples: 'These look most like the examples. More come when you have judged them all.',
  search: 'These are the first that your search finds.',
};

function nextStepFor({ examples }: Term, from: Candidates['from'] | undefined): string {
  if (examples === 0) return 'Find a picture that shows it, and choose Yes.';
  if (examples >= ENOUGH_EXAMPLES)
    return 'New uploads now get this term. Press “Update existing assets” for the rest, or go on to improve it.';
  const wanted = `Mark about ${countOf(ENOUGH_EXAMPLES - examples, 'more example')}.`;
  return from === 'examples'
    ? `${wanted} Choose No for look-alikes.`
    : `${wanted} “New suggestions” now finds pictures like yours.`;
}

export function Teaching({ term }: { term: Term }): ReactNode {
  const judging = useJudging(term.path);
  const { grid, load, undo, isLoading } = judging;

  function search({ by, text = '' }: Record<string, string>): void {
    // The keys judge pictures only once the focus has left the field.
    (document.activeElement as HTMLElement | null)?.blur();
    load({ by: by === 'looksLike' ? by : 'q', text });
  }

  return (
    <Section title={`Which of these show ${nameOf(term.path)}?`} lead={grid && LEADS[grid.from]}>
      <Form className="row example-search" onSubmit={search}>
        <input
          type="search"
          name="text"
          aria-label="Search the library for examples"
          placeholder="Search the library for examples"
          maxLength={500}
          required
        />
        <select name="by" aria-label="Search by">
          <option value="q">Names, tags and metadata</option>
          <option value="looksLike">What the picture shows</option>
        </select>
        <button className="button">Search</button>
      </Form>
      {!grid && isLoading && <div className="skeleton" role="status" aria-label="Loading" />}
      {grid?.assets.length === 0 && (
        <p className="muted">
          {grid.from === 'search'
            ? 'Nothing matches. Try other words, or the other kind of search.'
            : 'There is nothing to suggest: no tagged picture is left to judge. Upload more pictures.'}
        </p>
      )}
      {grid && <JudgingGrid assets={grid.assets} judging={judging} />}
      <div className="card stack tight judging-bar">
        <Problem error={judging.loadError} />
        {judging.unsaved.map(
          (mark) =>
            mark.error && (
              <Notice key={mark.asset.id} tone="bad">
                The mark on {mark.asset.name} was not saved. {mark.error.message}{' '}
                <button className="link" onClick={() => judging.retry(mark)}>
                  Try again
                </button>{' '}
                <button className="link" onClick={() => judging.giveUp(mark)}>
                  Discard
                </button>
              </Notice>
            ),
        )}
        <div className="row">
          <p className="grow" role="status">
            <strong>Next:</strong> {nextStepFor(term, grid?.from)}
          </p>
          <small className="judging-keys">
            <kbd>Y</kbd> yes <kbd>N</kbd> no <kbd>←</kbd> <kbd>→</kbd> move
          </small>
          <button className="button" disabled={!undo} onClick={undo}>
            Undo <kbd aria-hidden>U</kbd>
          </button>
          <button className="button primary" disabled={isLoading} onClick={() => load()}>
            New suggestions
          </button>
        </div>
      </div>
    </Section>
  );
}
