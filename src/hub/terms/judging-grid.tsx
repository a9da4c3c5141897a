import { Check, X } from 'lucide-react';
import { useEffect, useRef, type KeyboardEvent, type ReactNode } from 'react';
import { titleOf, type Asset } from '../assets/asset.ts';
import { Picture } from '../assets/picture.tsx';
import { useShortcuts } from '../ui/shortcuts.ts';
import type { Judging } from './judging.ts';

export function JudgingGrid({ assets, judging }: { assets: Asset[]; judging: Judging }): ReactNode {
  const { cursor, moveTo, judge, verdictOn, unsaved, isLoading } = judging;
  const list = useRef<HTMLUListElement>(null);
  // A click must not scroll the next tile under the pointer.
  const followsCursor = useRef(false);
  useEffect(() => {
    if (followsCursor.current) (list.current?.children[cursor] as HTMLElement | undefined)?.focus();
  }, [cursor, assets]);

  const byKey = (run?: () => void) => (): void => {
    followsCursor.current = true;
    run?.();
  };
  const step = (by: number): (() => void) =>
    byKey(() => assets[cursor + by] && moveTo(cursor + by));
  useShortcuts({
    y: byKey(() => judge(cursor, true)),
    n: byKey(() => judge(cursor, false)),
    u: byKey(judging.undo),
    arrowleft: step(-1),
    arrowright: step(1),
  });

  /** Outside the grid, these keys scroll the page. */
  function changeRow(event: KeyboardEvent): void {
    if (event.key !== 'ArrowUp' && event.key !== 'ArrowDown') return;
    event.preventDefault();
    const columns = getComputedStyle(event.currentTarget).gridTemplateColumns.split(' ').length;
    step(event.key === 'ArrowUp' ? -columns : columns)();
  }

  return (
    <ul
      ref={list}
      className="tiles judged"
      aria-label="Pictures to judge"
      aria-busy={isLoading}
      onKeyDown={changeRow}
      onPointerDown={() => (followsCursor.current = false)}
    >
      {assets.map((asset, index) => {
        const verdict = verdictOn(asset);
        const hasFailed = unsaved.some((it) => it.asset.id === asset.id && it.error);
        return (
          <li
            key={asset.id}
            className="tile"
            tabIndex={-1}
            aria-label={asset.name}
            aria-current={index === cursor}
            onFocus={() => moveTo(index)}
          >
            <Picture asset={asset} size="thumbnail" />
            <strong className="truncate">{titleOf(asset)}</strong>
            {hasFailed && <span className="badge bad">Not saved</span>}
            <div className="row nowrap">
              {[true, false].map((is) => (
                <button
                  key={String(is)}
                  className={`button compact grow ${is ? 'yes' : 'no'}`}
                  aria-pressed={verdict === is}
                  onKeyDown={(event) =>
                    event.repeat && event.key === 'Enter' && event.preventDefault()
                  }
                  onClick={() => judge(index, is)}
                >
                  {is ? <Check aria-hidden /> : <X aria-hidden />}
                  {is ? 'Yes' : 'No'}
                </button>
              ))}
            </div>
          </li>
        );
      })}
    </ul>
  );
}
