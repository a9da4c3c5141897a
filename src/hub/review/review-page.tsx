import { CheckCheck, Layers } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Asset } from '../assets/asset.ts';
import { countOf } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { useShortcuts } from '../ui/shortcuts.ts';
import { Empty, Loaded } from '../ui/states.tsx';
import { BatchDialog } from './batch-dialog.tsx';
import { Desk } from './desk.tsx';
import { Filmstrip } from './filmstrip.tsx';
import { useReviewQueue } from './review-queue.ts';

export function ReviewPage(): ReactNode {
  const { query, assets, replace, remove } = useReviewQueue();
  const [place, setPlace] = useState(0);
  const [batch, setBatch] = useState<Asset[]>();
  const index = Math.min(place, assets.length - 1);
  const current = assets[index];
  const itsBatch = assets.filter(({ batchId }) => batchId === current?.batchId);

  const next = (): void => setPlace(Math.max(index + 1, 0));
  const previous = (): void => setPlace(Math.max(index - 1, 0));
  const openBatch = (): void => setBatch(current && itsBatch);
  useShortcuts({ j: next, arrowright: next, k: previous, arrowleft: previous, b: openBatch });

  const actions = current && (
    <>
      <span className="muted keys">
        <kbd>←</kbd> <kbd>→</kbd> {index + 1} of {assets.length}
      </span>
      {itsBatch.length > 1 && (
        <button className="button" aria-keyshortcuts="b" onClick={openBatch}>
          <Layers aria-hidden /> Whole batch, {countOf(itsBatch.length, 'asset')}{' '}
          <kbd aria-hidden>B</kbd>
        </button>
      )}
    </>
  );
  return (
    <Page title="Review" isWide actions={actions}>
      <Loaded query={query}>
        {() =>
          current ? (
            <div className="review">
              <Desk
                key={current.id}
                shown={current}
                onShow={replace}
                onDone={(asset) => remove([asset])}
              />
              <Filmstrip assets={assets} index={index} onPick={setPlace} />
            </div>
          ) : (
            <Empty icon={CheckCheck} title="You are all caught up">
              <p>New uploads appear here as soon as they have been read and tagged.</p>
              <Link className="button" href="/library">
                Go to the library
              </Link>
            </Empty>
          )
        }
      </Loaded>
      {batch && (
        <BatchDialog assets={batch} onDecided={remove} onClose={() => setBatch(undefined)} />
      )}
    </Page>
  );
}
