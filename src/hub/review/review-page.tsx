import { CheckCheck, Layers } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { useGet } from '../api/queries.ts';
import type { Asset } from '../assets/asset.ts';
import { useRemembered } from '../session/remembered.ts';
import { countOf } from '../ui/format.ts';
import { Page } from '../ui/page.tsx';
import { useShortcuts } from '../ui/shortcuts.ts';
import { Empty, Loaded } from '../ui/states.tsx';
import { BatchDialog, waitingIn, type Group } from './batch-dialog.tsx';
import { DecisionForm } from './decision-form.tsx';
import { Desk } from './desk.tsx';
import { Filmstrip } from './filmstrip.tsx';
import { GalleryButton, useGalleries } from './gallery-button.tsx';
import { usePauseAfter } from './pause.ts';
import { useReviewQueue } from './review-queue.ts';
import { ReviewTabs } from './review-tabs.tsx';

export function ReviewPage(): ReactNode {
  const { query, assets, current, show, update, remove } = useReviewQueue();
  const [group, setGroup] = useState<Group>();
  // Comments that were typed and not yet sent, by the asset's id.
  const [comments, setComments] = useRemembered<Record<string, string>>('comments', {});
  const [decisions, setDecisions] = useState(0);
  const isPausing = usePauseAfter(decisions);
  const index = current ? assets.indexOf(current) : 0;
  const total = Math.max(assets.length, query.data?.next ? query.data.total : 0);

  function finish(decided: Asset[]): void {
    remove(decided);
    const ids = new Set(decided.map(({ id }) => id));
    setComments((all) => Object.fromEntries(Object.entries(all).filter(([id]) => !ids.has(id))));
    setDecisions((count) => count + 1);
  }

  const next = (): void => show(assets[index + 1]);
  const previous = (): void => show(assets[index - 1]);
  const openBatch = (): void =>
    setGroup(current && { name: 'batch', filter: { batch: current.batchId } });
  useShortcuts({ j: next, arrowright: next, k: previous, arrowleft: previous, b: openBatch });

  const actions = current && (
    <>
      <span className="muted keys">
        <kbd>←</kbd> <kbd>→</kbd> {index + 1} of {total}
      </span>
      <GalleryButtons asset={current} onOpen={setGroup} />
      <BatchButton batchId={current.batchId} onClick={openBatch} />
    </>
  );
  return (
    <Page title="Review" tabs={<ReviewTabs />} isWide actions={actions}>
      <Loaded query={query.isFetchedAfterMount ? query : { ...query, data: undefined }}>
        {() =>
          current ? (
            <div className="review">
              <Desk
                key={current.id}
                shown={current}
                onShow={update}
                onDone={(asset) => finish([asset])}
              >
                {(asset) => (
                  <DecisionForm
                    asset={asset}
                    comment={comments[asset.id] ?? ''}
                    isPausing={isPausing}
                    onComment={(text) => setComments({ ...comments, [asset.id]: text })}
                    onDecided={(decided) => finish([asset, decided])}
                  />
                )}
              </Desk>
              <Filmstrip assets={assets} index={index} onPick={(place) => show(assets[place])} />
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
      {group && (
        <BatchDialog
          group={group}
          comments={comments}
          onDecided={finish}
          onClose={() => setGroup(undefined)}
        />
      )}
    </Page>
  );
}

function GalleryButtons({
  asset,
  onOpen,
}: {
  asset: Asset;
  onOpen: (group: Group) => void;
}): ReactNode {
  return useGalleries(asset).map((gallery) => (
    <GalleryButton key={gallery.key} gallery={gallery} least={2} onOpen={onOpen} />
  ));
}

function BatchButton({ batchId, onClick }: { batchId: string; onClick: () => void }): ReactNode {
  const { data } = useGet(`/api/assets?limit=1&${waitingIn({ batch: batchId })}`, 2000);
  if (!data || data.total < 2) return null;
  return (
    <button className="button" aria-keyshortcuts="b" onClick={onClick}>
      <Layers aria-hidden /> Whole batch, {countOf(data.total, 'asset')} <kbd aria-hidden>B</kbd>
    </button>
  );
}
