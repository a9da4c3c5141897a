import { useEffect, useRef, useState, type ReactNode } from 'react';
import { summaryOf, titleOf, type Asset } from '../assets/asset.ts';
import { Flags } from '../assets/flags.tsx';
import { Measures } from '../assets/measures.tsx';
import { Picture } from '../assets/picture.tsx';
import { Dialog } from '../ui/dialog.tsx';
import { countOf, joined } from '../ui/format.ts';
import { useShortcuts } from '../ui/shortcuts.ts';
import { Changes } from '../review/changes.tsx';
import type { Decision } from '../review/decide.ts';
import { ExceptionTile } from './exception-tile.tsx';
import { useSheet, type Entry } from './sheet-state.ts';

const BUTTONS = [
  { label: 'Reject marked', decision: 'reject', isMarked: true, keys: 'R' },
  { label: 'Approve marked', decision: 'approve', isMarked: true, keys: 'A' },
  { label: 'Reject the rest', decision: 'reject', isMarked: false, keys: 'Shift+R' },
  { label: 'Approve the rest', decision: 'approve', isMarked: false, keys: 'Shift+A' },
] as const;

interface Choice {
  decision: Decision;
  isMarked: boolean;
}

/** Settled tiles keep their places, so nothing moves under the approver's eyes. */
export function Sheet({ assets, onNext }: { assets: Asset[]; onNext: () => void }): ReactNode {
  const [comment, setComment] = useState('');
  const { entries, isBusy, send } = useSheet(assets, () => setComment(''));
  const [marked, setMarked] = useState(new Set<Asset>());
  const [place, setPlace] = useState(0);
  const [isEnlarged, setEnlarged] = useState(false);
  const grid = useRef<HTMLUListElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const current = assets[place]!;

  const focus = (at: number): void => grid.current?.children[at]?.querySelector('button')?.focus();
  useEffect(() => grid.current?.querySelector('button')?.focus({ preventScroll: true }), []);
  const columns = (): number =>
    getComputedStyle(grid.current!).gridTemplateColumns.split(' ').length;
  const toggle = (asset: Asset): void =>
    setMarked((all) => all.symmetricDifference(new Set([asset])));

  /** A withdrawn asset comes back only if someone picks it out. */
  const chosenBy = ({ decision, isMarked }: Choice): Asset[] =>
    entries
      .filter(({ asset, open }) => open.includes(decision) && marked.has(asset) === isMarked)
      .map(({ asset }) => asset)
      .filter(({ withdrawal }) => isMarked || decision === 'reject' || !withdrawal);

  function settle(choice: Choice): void {
    const chosen = chosenBy(choice);
    if (isBusy || chosen.length === 0) return;
    send(chosen, choice.decision, comment);
  }

  useShortcuts({
    arrowleft: () => focus(place - 1),
    arrowright: () => focus(place + 1),
    arrowup: () => focus(place - columns()),
    arrowdown: () => focus(place + columns()),
    x: () => toggle(current),
    e: () => setEnlarged(true),
    c: () => input.current?.focus(),
    n: () => !isBusy && onNext(),
    ...Object.fromEntries(BUTTONS.map((it) => [it.keys.toLowerCase(), () => settle(it)])),
  });

  return (
    <>
      <ul ref={grid} className="tiles sheet" aria-label="Exceptions">
        {entries.map((entry, at) => (
          <ExceptionTile
            key={entry.asset.id}
            entry={entry}
            isMarked={marked.has(entry.asset)}
            isCurrent={at === place}
            onFocus={() => setPlace(at)}
            onToggle={() => toggle(entry.asset)}
          />
        ))}
      </ul>
      <div className="card stack tight sheet-bar">
        <div className="row">
          <strong className="grow" role="status">
            {isBusy ? 'Sending…' : progressOf(entries)}
          </strong>
          <small className="key-help">
            <kbd>←</kbd> <kbd>↑</kbd> <kbd>↓</kbd> <kbd>→</kbd> move, <kbd>Space</kbd> marks,{' '}
            <kbd>C</kbd> comments
          </small>
          <button
            className="button compact"
            aria-keyshortcuts="e"
            onClick={() => setEnlarged(true)}
          >
            Enlarge <kbd aria-hidden>E</kbd>
          </button>
          <button
            className="button compact primary"
            aria-keyshortcuts="n"
            disabled={isBusy}
            onClick={onNext}
          >
            Next sixty <kbd aria-hidden>N</kbd>
          </button>
        </div>
        <div className="row">
          <input
            ref={input}
            className="grow"
            value={comment}
            onChange={({ target }) => setComment(target.value)}
            aria-label="Comment"
            aria-keyshortcuts="c"
            placeholder="Comment, in place of the check's reason"
            onKeyDown={(event) => {
              if (!['Enter', 'Escape'].includes(event.key)) return;
              // Or Enter would go on to press the tile.
              event.preventDefault();
              focus(place);
            }}
          />
          {BUTTONS.map((it) => (
            <button
              key={it.label}
              className="button compact"
              aria-keyshortcuts={it.keys}
              disabled={isBusy || chosenBy(it).length === 0}
              onClick={() => settle(it)}
            >
              {it.label} ({chosenBy(it).length}) <kbd aria-hidden>{it.keys}</kbd>
            </button>
          ))}
        </div>
      </div>
      {isEnlarged && (
        <Dialog title={titleOf(current)} onClose={() => setEnlarged(false)}>
          <div className="stack enlarged">
            <Picture asset={current} size="preview" />
            <p className="muted small">
              <a href={`/assets/${current.id}`} target="_blank" rel="noreferrer">
                {current.name}
              </a>{' '}
              · {summaryOf(current)}
            </p>
            <Flags asset={current} />
            {current.live && <Changes asset={current} />}
            <Measures asset={current} />
          </div>
        </Dialog>
      )}
    </>
  );
}

/** Such as "12 assets left · Rejected by you: 3 · Approved by Ben: 45". */
function progressOf(entries: Entry[]): string {
  const endings = Map.groupBy(
    entries.flatMap(({ ending }) => ending ?? []),
    (ending) => ending,
  );
  const left = entries.filter(({ ending }) => !ending).length;
  const failed = entries.filter(({ problem }) => problem).length;
  return joined(
    left > 0 ? `${countOf(left, 'asset')} left` : 'All settled',
    failed > 0 && `Could not be decided: ${failed}`,
    ...[...endings].map(([ending, all]) => `${ending}: ${all.length}`),
  );
}
