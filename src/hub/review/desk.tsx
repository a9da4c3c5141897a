import { useEffect, type ReactNode } from 'react';
import { Link } from 'wouter';
import { ApiError } from '../api/client.ts';
import { useGet } from '../api/queries.ts';
import { assetUrl, summaryOf, type Asset } from '../assets/asset.ts';
import { EarlierComments } from '../assets/comments.tsx';
import { Flags } from '../assets/flags.tsx';
import { Measures } from '../assets/measures.tsx';
import { Metadata } from '../assets/metadata.tsx';
import { Picture } from '../assets/picture.tsx';
import { Stages } from '../assets/stages.tsx';
import { Tags } from '../assets/tags.tsx';
import { joined } from '../ui/format.ts';
import { Notice } from '../ui/states.tsx';
import { useToast } from '../ui/toasts.tsx';
import { Changes } from './changes.tsx';
import { ComparedPictures, ComparedVersions } from './compared-pictures.tsx';

interface Props {
  shown: Asset;
  onShow: (asset: Asset) => void;
  onDone: (asset: Asset) => void;
  /** The form for the decision. */
  children: (asset: Asset) => ReactNode;
}

/** A newer version never replaces the one on screen until the approver asks to see it. */
export function Desk({ shown, onShow, onDone, children }: Props): ReactNode {
  const { data, error, isFetchedAfterMount } = useGet(assetUrl(shown), 2000);
  const latest = isFetchedAfterMount && data ? data : shown;
  const hasChanged = latest.version !== shown.version || latest.review !== shown.review;
  const asset = hasChanged ? shown : latest;
  const isSettled = !asset.actions.includes('reject');
  const author = asset.proposal?.by ?? asset.uploadedBy;
  const isEdit = asset.live?.version === asset.version;

  const toast = useToast();
  const isDeleted =
    (error instanceof ApiError && error.status === 404) || latest.availability === 'deleted';
  useEffect(() => {
    if (!isDeleted) return;
    toast({ text: `${shown.name} has been deleted.` });
    onDone(shown);
  }, [isDeleted, shown, toast, onDone]);

  return (
    <>
      {asset.live && asset.live.version !== asset.version ? (
        <ComparedVersions asset={asset} live={asset.live.version} />
      ) : asset.nearDuplicateOf ? (
        <ComparedPictures asset={asset} earlierId={asset.nearDuplicateOf} />
      ) : (
        <Picture asset={asset} size="preview" />
      )}
      <div className="panel">
        <div className="panel-body">
          <div>
            <h2>
              <Link href={`/assets/${asset.id}`}>{asset.name}</Link>
            </h2>
            <p className="muted small">{joined(summaryOf(asset), `Version ${asset.version}`)}</p>
            <p className="muted small">
              {joined(asset.path, author && `${isEdit ? 'Changed by' : 'From'} ${author}`)}
            </p>
          </div>
          {hasChanged && (
            <Notice tone="warn">
              This asset has changed since you opened it.{' '}
              <button className="link" onClick={() => onShow(latest)}>
                Show it as it is now
              </button>
            </Notice>
          )}
          {isSettled && (
            <Notice tone="info">
              It no longer waits for your review.{' '}
              <button className="link" onClick={() => onDone(asset)}>
                Go on to the next
              </button>
            </Notice>
          )}
          <Flags asset={asset} />
          <Stages asset={asset} />
          {asset.live && !hasChanged && <Changes asset={asset} />}
          <EarlierComments asset={asset} />
          <Measures asset={asset} />
          <Tags asset={asset} onEdited={onShow} />
          <Metadata asset={asset} onEdited={onShow} />
        </div>
        {children(asset)}
      </div>
    </>
  );
}
